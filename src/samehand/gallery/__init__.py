"""The SQLite store, and search."""
