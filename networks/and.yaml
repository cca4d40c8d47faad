# AND: the sum reaches the threshold of 2 only when both inputs are 1.
inputs: [x1, x2]
neurons:
  y: {activation: step, threshold: 2}
links:
  - [x1, y, 1]
  - [x2, y, 1]
