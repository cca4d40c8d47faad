"""Rows in, numbers out, and the streaming between them."""
