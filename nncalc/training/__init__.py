"""Training, for any graph: by the book, or with nothing to tune.

- From a file: `table` opens it, `survey` and `blank` make a network for it, `examples` reads it.
- `run.train` checks the job and hands it to `book`, `perceptron` or `automatic`.
- `automatic` picks a plan, such as `decay` or `minibatches`. Plans share a `search`, which works in
  the units of `scaling`, with `optimizers` on an `objective`.
"""
