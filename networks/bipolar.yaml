# The same neuron, answering only yes or no: its sum, 0.2, is at least 0, so it gives 1, not -1.
inputs: {a0: 0.0, a1: 1.0}
neurons:
  a2: {activation: bipolar}
links:
  - {from: a0, to: a2, weight: 0.3}
  - {from: a1, to: a2, weight: 0.2}
