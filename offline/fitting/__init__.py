"""From ratings to a model."""
