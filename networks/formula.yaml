# The same neuron with a formula of its own in x, the sum: 0.2^2 + 0.1 = 0.14.
# Inside {...}, a formula with a comma needs its quotes.
inputs: {a0: 0.0, a1: 1.0}
neurons:
  a2: {activation: "x^2 + min(x, 0.1)"}
links:
  - {from: a0, to: a2, weight: 0.3}
  - {from: a1, to: a2, weight: 0.2}
