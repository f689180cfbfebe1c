"""Scores to likelihood ratios, their wording, and error rates."""
