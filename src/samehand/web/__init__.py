"""The workbench and its HTTP API."""
