"""The papers' protocols: splits, tables and plots."""
