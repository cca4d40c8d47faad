"""Training, for any graph: by the book, or with nothing to tune."""
