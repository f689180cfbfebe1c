"""Writing to vectors, one file a feature family."""
