# The same neuron, squashed into the range 0 to 1: 1 / (1 + e^-0.2) = 0.549834.
inputs: {a0: 0.0, a1: 1.0}
neurons:
  a2: {activation: logistic}
links:
  - {from: a0, to: a2, weight: 0.3}
  - {from: a1, to: a2, weight: 0.2}
