# The network of Matt Mazur's "A Step by Step Backpropagation Example". His first step is
#   nncalc explain mazur.yaml --target 0.01,0.99 --loss half-sse --rate 0.5 --freeze-biases
inputs: {i1: 0.05, i2: 0.10}
layers:
  - {names: [h1, h2], activation: sigmoid, weights: [[0.15, 0.20], [0.25, 0.30]], bias: 0.35}
  - {names: [o1, o2], activation: sigmoid, weights: [[0.40, 0.45], [0.50, 0.55]], bias: 0.60}
