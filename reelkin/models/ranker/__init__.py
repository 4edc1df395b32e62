"""The default space. docs/model.md describes how its parts fit together."""
