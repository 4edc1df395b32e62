"""Compiling hot loops with Numba."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba.extending
import platformdirs
import xxhash
from llvmlite import ir
from numba.core import cgutils

LINE = 16  # 32-bit values in a cache line

_FAST_MATH = {"reassoc", "contract", "arcp"}
_CORE = Path(__file__).parents[1]
_IMPORT = re.compile(rb"^from reelkin\.([\w.]+) import", re.MULTILINE)
_numba: Any = numba  # its annotations leave out what is used here

Function = TypeVar("Function", bound=Callable[..., Any])


class CacheLocator(_numba.core.caching.UserProvidedCacheLocator):  # type: ignore[misc]
    """Numba notices a change to a kernel's own file, but not to a kernel that it calls. So a module's kernels are kept
    under a digest of its source and of all that it imports from the core.
    """

    def get_cache_path(self) -> str:
        return str(Path(_numba.config.CACHE_DIR, _source_digest(Path(self._py_file))))


@cache
def _source_digest(path: Path) -> str:
    source = path.read_bytes()
    imported = (_CORE.joinpath(*name.decode().split(".")).with_suffix(".py") for name in _IMPORT.findall(source))
    return xxhash.xxh3_64_hexdigest(source + "".join(map(_source_digest, filter(Path.exists, imported))).encode())


_numba.config.CACHE_DIR = str(Path(_numba.config.CACHE_DIR or platformdirs.user_cache_dir("reelkin"), "kernels"))
_numba.config.CACHE_LOCATOR_CLASSES = f"{__name__}.CacheLocator"


def kernel(function: Function) -> Function:
    """Compile on first use, cached on disk and free of the GIL. Sums may be reordered; NaN and infinity still work."""
    compiled = _numba.njit(nogil=True, fastmath=_FAST_MATH, error_model="numpy", no_cfunc_wrapper=True)(function)
    with suppress(RuntimeError):  # no folder is writable, so each process compiles for itself
        compiled.enable_caching()
    return cast(Function, compiled)


def _prefetch(_typing: Any, array: Any, position: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        start = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(start, [arguments[1]]), cgutils.voidptr_t)
        shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        flags = [cgutils.int32_t(flag) for flag in (0, 3, 1)]  # to read, into every cache, as data
        function = _numba.core.cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        builder.call(function, [address, *flags])

    return numba.void(array, position), emit


# In a kernel, `prefetch(array, position)` starts to load that entry (counted flat), and does not wait for it.
prefetch: Callable[[Any, int], None] = _numba.extending.intrinsic(_prefetch)
