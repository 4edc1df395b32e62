"""Keeps compiled kernels on disk, in place of Numba's own cache.

That one misses a change to a kernel that is called from another file, reads nothing from a read-only folder, trusts a
damaged file, and can mix up the entries of two processes that compile at once. Here each signature has one file, which
is named for all that it depends on, starts with its own checksum, and appears whole or not at all.
"""

import os
import pickle
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import platformdirs
import xxhash
from numba.core import caching, compiler, serialize
from numba.core.runtime.nrt import rtsys

_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(r"^from ((?:reelkin|offline)[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_FOLDER = Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("reelkin"), "kernels").expanduser()
_CHECKSUM_BYTES = 8
_compiler: Any = compiler  # its annotations leave out what is used here
_serialize: Any = serialize
_runtime: Any = rtsys
_numba: Any = numba


def cached(dispatcher: Any) -> Any:
    """Gives one of our own kernels this cache. Nothing else that Numba compiles is affected."""
    dispatcher._cache = KernelCache(dispatcher.py_func)
    return dispatcher


class KernelCache(caching.NullCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        assert function.__closure__ is None, "a kernel's captured values would not be part of its key"
        self._name, self._source = function.__qualname__, Path(function.__code__.co_filename)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """None for a file that is missing or damaged, which is then compiled and written again."""
        try:
            content = self._path(sig, target_context.codegen()).read_bytes()
        except OSError:
            return None
        checksum, payload = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
        if checksum != xxhash.xxh3_64_digest(payload):
            return None
        _runtime.initialize(target_context)  # without all that compiling needs, which takes half a second to import
        return _compiler.CompileResult._rebuild(target_context, *pickle.loads(payload))

    def save_overload(self, sig: Any, cres: Any) -> None:
        """Where nothing can be written, each process compiles for itself."""
        if cres.library.has_dynamic_globals:  # addresses in this process
            return
        path, payload = self._path(sig, cres.codegen), _serialize.dumps(cres._reduce())
        draft = path.with_suffix(f".{os.getpid()}")
        with suppress(OSError):
            _FOLDER.mkdir(parents=True, exist_ok=True)
            try:
                draft.write_bytes(xxhash.xxh3_64_digest(payload) + payload)
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)

    def _path(self, signature: Any, codegen: Any) -> Path:
        toolchain = codegen.magic_tuple(), numba.__version__, sys.version, _numba.config.BOUNDSCHECK
        key = str(signature), _digest(self._source), toolchain
        return _FOLDER / f"{self._name}-{xxhash.xxh3_128_hexdigest(repr(key).encode())}.kernel"


@cache
def _digest(source: Path) -> str:
    """Of a module and of every module of ours that it imports, however indirectly."""
    found, seen = [source], {source}
    for path in found:
        found += [imported for imported in _imports(path) if imported not in seen]
        seen.update(_imports(path))
    return xxhash.xxh3_128_hexdigest("".join(map(_text, found)).encode())


@cache
def _imports(source: Path) -> list[Path]:
    statements = _IMPORT.findall(_text(source))
    names = (
        f"{module}.{name}" for module, names in statements for name in ["", "__init__", *re.findall(r"\w+", names)]
    )
    paths = (_ROOT / f"{name.rstrip('.').replace('.', '/')}.py" for name in dict.fromkeys(names))
    return [path for path in paths if path.exists()]


@cache
def _text(source: Path) -> str:
    return source.read_text(encoding="utf-8")
