"""Ink to writing: only the writer's own hand is kept."""
