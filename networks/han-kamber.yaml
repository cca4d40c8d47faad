# The sample backpropagation in Han and Kamber's "Data Mining: Concepts and Techniques":
#   nncalc explain han-kamber.yaml --target 1 --loss half-sse --rate 0.9
# The book's error terms are the deltas with their sign turned.
inputs: {x1: 1, x2: 0, x3: 1}
neurons:
  n4: {activation: sigmoid, bias: -0.4}
  n5: {activation: sigmoid, bias: 0.2}
  n6: {activation: sigmoid, bias: 0.1}
links:
  - [x1, n4, 0.2]
  - [x2, n4, 0.4]
  - [x3, n4, -0.5]
  - [x1, n5, -0.3]
  - [x2, n5, 0.1]
  - [x3, n5, 0.2]
  - [n4, n6, -0.3]
  - [n5, n6, -0.2]
