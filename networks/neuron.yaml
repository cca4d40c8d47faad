# One neuron that adds up its weighted inputs: 0.3 × 0 + 0.2 × 1 = 0.2.
inputs: {a0: 0.0, a1: 1.0}
neurons:
  a2: {activation: identity}
links:
  - {from: a0, to: a2, weight: 0.3}
  - {from: a1, to: a2, weight: 0.2}
