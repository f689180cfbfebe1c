"""Files, folders and manifests to pages."""
