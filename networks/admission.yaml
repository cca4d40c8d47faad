# Admit a student when 0.6 × test + 0.4 × grades reaches 6. Both marks run from 0 to 10.
# The stored marks land exactly on the boundary, and a step fires there.
inputs: {test: 7, grades: 4.5}
neurons:
  admit: {activation: heaviside, bias: -6}
links:
  - [test, admit, 0.6]
  - [grades, admit, 0.4]
