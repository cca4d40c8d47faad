# OR: either input is enough to reach the threshold of 1.
inputs: [x1, x2]
neurons:
  y: {activation: step, threshold: 1}
links:
  - [x1, y, 1]
  - [x2, y, 1]
