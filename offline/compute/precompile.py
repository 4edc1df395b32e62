"""On a fresh install, spare cores compile the kernels that the build and the server are about to need.

Numba compiles one kernel at a time in a process, and learns its argument types only from a call. So `kernels.jsonl`
lists those calls, the last needed first, and helper processes work down it until they meet the build, which compiles
what it comes to. Each finds the other's results in the kernel cache. A stale line costs only time, and
`python -m benchmarks.kernels` renews them.
"""

import json
import pkgutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import numba.core.event
import numpy as np

from offline.compute.executor import core_count
from offline.compute.memory import free_memory
from reelkin.base.shell import own_module

CALLS = Path(__file__).with_name("kernels.jsonl")

_MOST_HELPERS = 4
_BYTES_FOR_EACH = 1 << 30
_numba: Any = numba  # its annotations leave out what is used here
_types = _numba.types


@contextmanager
def compiling_ahead() -> Iterator[None]:
    """The helpers start only if something has to be compiled, and end with the block."""
    with ExitStack() as stack:
        started = False

        class FirstCompile(_numba.core.event.Listener):  # type: ignore[misc]
            def on_start(self, _event: object) -> None:
                nonlocal started
                if not started:
                    started = True
                    _start_helpers(stack)

            def on_end(self, _event: object) -> None:
                pass

        with _numba.core.event.install_listener("numba:compile", FirstCompile()):
            yield


def _start_helpers(stack: ExitStack) -> None:
    count = int(min(core_count() - 1, free_memory() // _BYTES_FOR_EACH, _MOST_HELPERS))
    for number in range(count):
        helper = subprocess.Popen(
            **own_module(__name__, number, count), stderr=subprocess.DEVNULL, stdout=subprocess.DEVNULL
        )
        stack.enter_context(helper)
        stack.callback(helper.terminate)


def describe(kind: Any) -> Any:
    """A Numba type as JSON. An array is "DTYPE DIMENSIONS LAYOUT", and what has a class is {its name: its parts}."""
    match kind:
        case _types.Array(dtype=_types.Record()):
            return {"records": dict(kind.dtype.dtype.descr)}
        case _types.Array():
            return f"{kind.dtype} {kind.ndim} {kind.layout}"
        case _types.StructRef():
            return {_name(type(kind)): {field: describe(part) for field, part in kind.field_dict.items()}}
        case _types.BaseNamedTuple():
            return {_name(kind.instance_class): list(map(describe, kind))}
        case _types.BaseTuple():
            return list(map(describe, kind))
    return "bytes" if kind == _numba.typeof(b"") else str(kind)


def restore(description: Any) -> Any:
    match description:
        case "bytes":
            return _numba.typeof(b"")
        case str():
            name, *array = description.split()
            return _types.Array(getattr(_types, name), int(array[0]), array[1]) if array else getattr(_types, name)
        case list():
            return _types.BaseTuple.from_types(list(map(restore, description)))
        case {"records": fields}:
            return _numba.typeof(np.empty(0, list(fields.items())))
    ((name, parts),) = description.items()
    if isinstance(parts, dict):
        return pkgutil.resolve_name(name)([(field, restore(part)) for field, part in parts.items()])
    return _types.BaseTuple.from_types(list(map(restore, parts)), pkgutil.resolve_name(name))


def _name(kind: type) -> str:
    return f"{kind.__module__}:{kind.__name__}"


def _help(number: int, count: int) -> None:
    for line in CALLS.read_text().splitlines()[number::count]:
        name, arguments = json.loads(line)
        with suppress(Exception):  # out of date
            pkgutil.resolve_name(name).compile(tuple(map(restore, arguments)))


if __name__ == "__main__":
    _help(*map(int, sys.argv[1:]))
