"""Passing many arrays to a kernel at the cost of one."""

from typing import Any, Generic, TypeVar

from numba.core import types
from numba.experimental import structref

from reelkin.base.kernels import kernel

Value = TypeVar("Value")

_structref: Any = structref  # its annotations leave out what is used here


class _HandleType(types.StructRef):
    pass


class Handle(structref.StructRefProxy, Generic[Value]):
    """Numba takes a tuple apart at every call, at about 0.25 us an array. It takes a handle's `value` apart once.

    Only a kernel can read `value`. Make one with `handle`.
    """

    value: Value

    def __reduce__(self) -> tuple[Any, ...]:
        return handle, (self.__dict__["made_from"],)


_structref.register(_HandleType)
_structref.define_proxy(Handle, _HandleType, ["value"])


def handle(value: Value) -> Handle[Value]:
    made = _wrap(value)
    made.__dict__["made_from"] = value
    return made


@kernel
def _wrap(value: Value) -> Handle[Value]:
    made: Handle[Value] = Handle(value)  # type: ignore[no-untyped-call]
    return made
