# A network need not be a stack of layers: here x and h1 both skip ahead to y.
inputs: {x: 2}
neurons:
  h1: {activation: relu, bias: -0.5}
  h2: {activation: relu, bias: 2}
  y: {bias: 0.1}
links:
  - [x, h1, 0.75]
  - [h1, h2, -1.5]
  - [h2, y, 2]
  - [h1, y, 0.25]  # skips h2
  - [x, y, -0.3]   # skips both
