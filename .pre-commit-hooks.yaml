- id: nncalc-check
  name: nncalc check
  description: Compare every network with its golden file.
  entry: nncalc check
  args: [.]
  language: python
  # Other YAML files are not networks, and a deleted golden file matters too: so check the folder.
  pass_filenames: false
  always_run: true
