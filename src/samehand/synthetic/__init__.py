"""Synthetic handwriting, for examples and tests. No person wrote it, and it measures nothing."""
