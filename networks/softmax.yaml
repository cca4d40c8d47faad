# Three classes. Softmax turns the layer's sums, here 1, 2 and 3, into shares that add up to 1.
inputs: {length: 1, width: 2}
layers:
  - names: [small, medium, large]
    activation: softmax
    weights:
      - [-1, -0.5]
      - [0, 0.5]
      - [1, 1.5]
    bias: [3, 1, -1]
