"""The public verbs, and the runner that spreads their work."""
