"""Saves a tree of dataclasses and tuples as plain files, and maps it back. No pickle.

Small arrays lie end to end in one file, since each mapped file costs the process a descriptor. A large array or an
index has a file of its own, so that several cores can check and copy them. The shape of the tree, its plain values and
the place of each array make up the *layout*, in JSON.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import numpy as np

from reelkin.base.tags import CLASSES, TAGS
from reelkin.models.neighbors import VectorIndex

_SMALL_ARRAYS = "arrays.bin"
_LARGE = 1 << 25  # bytes
_ALIGNMENT = 64  # bytes: a cache line


def load(layout: Any, folder: Path) -> Any:
    """Rebuild what a `Writer` saved, from no classes but those that have a tag."""
    return Reader(folder).load(layout)


def set_aside(array: np.ndarray, path: Path) -> np.ndarray:
    """A large array moves to that file, and becomes read-only. A `Writer` on the same disk takes the file over."""
    if array.nbytes < _LARGE:
        return array
    path.write_bytes(array.data)
    return np.asarray(np.memmap(path, array.dtype, "r", shape=array.shape))


class Writer:
    """Any number of trees may share a folder. An array that they hold twice is written once."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._written: dict[int, tuple[object, Any]] = {}  # each holds its node, so that no id is used again

    def save(self, node: Any) -> Any:
        """Writes its files and returns its layout."""
        if keys := getattr(node, "__match_args__", None):  # the fields of a dataclass or a named tuple
            return {"type": TAGS[type(node)], "fields": {key: self.save(getattr(node, key)) for key in keys}}
        if isinstance(node, tuple):
            return {"items": [self.save(part) for part in node]}
        if isinstance(node, float | np.floating) and not np.isfinite(node):  # which JSON lacks
            return {"float": str(node)}
        if not isinstance(node, np.ndarray | VectorIndex):
            return node.item() if isinstance(node, np.generic) else node
        if id(node) not in self._written:
            self._written[id(node)] = node, self._array(node) if isinstance(node, np.ndarray) else self._index(node)
        return self._written[id(node)][1]

    def _array(self, array: np.ndarray) -> dict[str, Any]:
        name, source = _SMALL_ARRAYS if array.nbytes < _LARGE else f"{len(self._written)}.bin", array.base
        if isinstance(source, np.memmap) and source.mode == "r" and source.nbytes == array.nbytes:  # it was set aside
            Path(str(source.filename)).rename(self._folder / name)
            return _place(array, name, 0)
        with (self._folder / name).open("ab") as file:
            file.write(bytes(_ALIGNMENT - file.tell() % _ALIGNMENT))  # never none, as an empty file can't be mapped
            place = _place(array, name, file.tell())
            file.write(array.ravel(_order(array)).view(np.uint8).data)
        return place

    def _index(self, index: VectorIndex) -> dict[str, Any]:
        index.save(self._folder / (name := f"{len(self._written)}.faiss"))
        return {"index": name}


class Reader:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._mapped: dict[str, np.memmap[Any, np.dtype[np.uint8]]] = {}

    def load(self, layout: Any) -> Any:
        if not isinstance(layout, dict):
            return layout
        if "type" in layout:
            return CLASSES[layout["type"]](**{key: self.load(part) for key, part in layout["fields"].items()})
        if "float" in layout:
            return float(layout["float"])
        if "items" in layout:
            return tuple(map(self.load, layout["items"]))
        if "index" in layout:
            return VectorIndex.load(self._folder / layout["index"])
        name, dtype = layout["file"], np.lib.format.descr_to_dtype(layout["dtype"])
        if dtype.hasobject:
            raise ValueError("an array can't hold objects")
        if name not in self._mapped:
            # Copy-on-write pages are shared like read-only ones, and Numba needs no second build of a kernel for them.
            self._mapped[name] = np.memmap(self._folder / name, np.uint8, "c")
        return np.ndarray(layout["shape"], dtype, self._mapped[name], layout["offset"], order=layout["order"])


def place_if_mapped(array: np.ndarray) -> dict[str, Any] | None:
    """The layout of an array that lies whole in a mapped file, by that file's full path."""
    if not isinstance(file := array.base, np.memmap) or not array.flags.forc:
        return None
    file.flush()
    return _place(array, str(file.filename), file.offset + array.ctypes.data - file.ctypes.data)


def matches_classes(layout: Any) -> bool:
    """Whether every class in the layout still has its tag, and the same fields."""
    return all(
        list(node["fields"]) == list(getattr(CLASSES.get(node["type"]), "__match_args__", ()))
        for node in _nodes(layout)
        if "type" in node
    )


def _nodes(layout: Any) -> Iterator[dict[str, Any]]:
    if isinstance(layout, dict):
        yield layout
        for part in (*layout.get("fields", {}).values(), *layout.get("items", ())):
            yield from _nodes(part)


def _order(array: np.ndarray) -> Literal["C", "F"]:
    return "F" if array.flags.fnc else "C"


def _place(array: np.ndarray, file: str, offset: int) -> dict[str, Any]:
    dtype = np.lib.format.dtype_to_descr(array.dtype)
    return {"file": file, "offset": offset, "dtype": dtype, "shape": array.shape, "order": _order(array)}
