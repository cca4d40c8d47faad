# One linear neuron, untrained. Whatever its weight and bias, it draws a straight line, so it
# cannot learn y = x² from parabola-line.csv: 300 even points from -1 to 1.
inputs: [x]
neurons:
  y: {activation: identity}
links:
  - [x, y]
