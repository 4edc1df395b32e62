"""Compiling hot loops with Numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba.extending
from llvmlite import ir
from numba.core import cgutils

from reelkin.base.kernel_cache import cached

LINE = 16  # 32-bit values in a cache line

_OPTIONS = {"fastmath": {"reassoc", "contract", "arcp"}, "error_model": "numpy", "no_cfunc_wrapper": True}
_numba: Any = numba  # its annotations leave out what is used here

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use, cached on disk and free of the GIL. Sums may be reordered; NaN and infinity still work."""
    return cast(Function, cached(_numba.njit(nogil=True, **_OPTIONS)(function)))


def brief_kernel(function: Function) -> Function:
    """One that keeps the GIL, since it takes less time than another thread would take to hand that back."""
    return cast(Function, cached(_numba.njit(**_OPTIONS)(function)))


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
