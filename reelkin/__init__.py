"""The core: a model, and the one way from a history to an answer."""
