# XOR: no single line parts its 1s from its 0s, so it needs a hidden layer.
# It fires for "either", unless "both".
inputs: [x1, x2]
layers:
  - {names: [either, both], activation: step, weights: [[1, 1], [1, 1]], bias: [-1, -2]}
  - {names: [y], activation: step, weights: [[1, -1]], bias: -1}
