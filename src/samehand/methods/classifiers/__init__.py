"""The papers' classifiers. Each fit is a dictionary of plain arrays."""
