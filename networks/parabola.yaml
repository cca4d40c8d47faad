# Ten sigmoids and a linear output, untrained. Their bends add up to a curve, so this network
# can learn y = x² from parabola.csv: 100 even points from -5 to 5.
inputs: [x]
layers:
  - {name: h, size: 10, activation: sigmoid}
  - {names: [y]}
