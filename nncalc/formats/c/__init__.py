"""C out."""
