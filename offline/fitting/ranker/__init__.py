"""Fits the default space."""
