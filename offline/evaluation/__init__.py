"""Compares methods on held-out parts of a user's own data."""
