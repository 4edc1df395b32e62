import numpy as np


def arrays_of(node, name=""):
    """Every array in a tree of dataclasses and tuples, by its path."""
    if isinstance(node, np.ndarray):
        return {name: node}
    parts = {key: getattr(node, key) for key in getattr(node, "__match_args__", ())}
    parts = parts or (dict(enumerate(node)) if isinstance(node, tuple) else {})
    return {path: array for key, part in parts.items() for path, array in arrays_of(part, f"{name}.{key}").items()}
