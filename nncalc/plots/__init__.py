"""What `plot` and `activations` draw, worked out once for the terminal and for picture files."""
