"""Golden files: finding them, comparing a network with them, and writing them."""
