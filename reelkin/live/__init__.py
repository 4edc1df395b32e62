"""Ratings, erasures and catalog changes that arrive between builds."""
