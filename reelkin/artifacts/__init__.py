"""Models on disk: manifests, files, versions and upgrades."""
