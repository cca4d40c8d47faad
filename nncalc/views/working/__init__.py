"""The working that `explain` prints: lines of arithmetic, and their layout."""
