"""Saves a tree of dataclasses and tuples as plain files, and maps it back. No pickle.

An array becomes a `.npy` file and an index a `.faiss` file, each named by its path in the tree. The shape of the tree
and its plain values make up the *layout*, which is JSON. Field names and tags are therefore part of the model format.
"""

from pathlib import Path
from typing import Any

import numpy as np

from reelkin.base.tags import CLASSES, TAGS
from reelkin.models.neighbors import VectorIndex


def save(value: Any, folder: Path) -> Any:
    """Write the files and return the layout. An array that the tree holds twice is written once."""
    written: dict[int, str] = {}

    def visit(node: Any, name: str) -> Any:
        if keys := getattr(node, "__match_args__", None):  # the fields of a dataclass or a named tuple
            fields = {key: visit(getattr(node, key), f"{name}.{key}") for key in keys}
            return {"type": TAGS[type(node)], "fields": fields}
        if isinstance(node, tuple):
            return {"items": [visit(part, f"{name}.{at}") for at, part in enumerate(node)]}
        if isinstance(node, float | np.floating) and not np.isfinite(node):  # which JSON lacks
            return {"float": str(node)}
        if not isinstance(node, np.ndarray | VectorIndex):
            return node.item() if isinstance(node, np.generic) else node
        if id(node) not in written:
            written[id(node)] = write_file(node, folder / name).name
        return {"file": written[id(node)]}

    return visit(value, type(value).__name__.lower())


def load(layout: Any, folder: Path) -> Any:
    """Rebuild what `save` wrote, from no classes but those that have a tag."""
    if not isinstance(layout, dict):
        return layout
    if "type" in layout:
        return CLASSES[layout["type"]](**{key: load(part, folder) for key, part in layout["fields"].items()})
    if "float" in layout:
        return float(layout["float"])
    if "items" in layout:
        return tuple(load(part, folder) for part in layout["items"])
    return map_file(folder / layout["file"])


def map_file(path: Path) -> np.ndarray | VectorIndex:
    # Copy-on-write pages are shared like read-only ones, and Numba needs no second build of each kernel for them.
    return VectorIndex.load(path) if path.suffix == ".faiss" else np.asarray(np.load(path, mmap_mode="c"))


def write_file(node: np.ndarray | VectorIndex, stem: Path) -> Path:
    if isinstance(node, VectorIndex):
        node.save(path := Path(f"{stem}.faiss"))
    else:
        np.save(path := Path(f"{stem}.npy"), node, allow_pickle=False)
    return path
