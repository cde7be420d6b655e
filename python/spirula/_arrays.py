"""Shows an array to a kernel as bytes: its own if they are in the right form, or else a copy."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

# ml_dtypes gives each of these a byte, and a kernel has them packed.
NARROW_BITS = {"float4_e2m1fn": 4, "float6_e2m3fn": 6, "float6_e3m2fn": 6}


class Array:
    """One array of a call. The native module reads its public attributes."""

    def __init__(self, position: int, original: NDArray[Any]) -> None:
        self.position = position
        self.dtype, self.shape = _elements(original)
        self.members = list(_members(original.dtype)) if original.dtype.names else []
        self._original = self._plain = original
        self._bits = NARROW_BITS.get(self.dtype)
        self._before: NDArray[np.uint8] | None = None
        native = original.dtype.newbyteorder("=")
        if self._bits or not original.flags.c_contiguous or original.dtype != native:
            self._plain = original.astype(native, order="C")
        self.bytes = self._items = self._plain.reshape(-1).view(np.uint8)
        if self._bits:
            bits = np.unpackbits(self._items[:, None], 1, self._bits, bitorder="little")
            self.bytes = np.packbits(bits, bitorder="little")
        if not original.flags.writeable:
            self.bytes.flags.writeable = False

    def beware_of(self, other: "Array") -> None:
        """A copy must not undo what the kernel writes to the same memory through another array."""
        if self._plain is not self._original and np.may_share_memory(
            self._original, other._original
        ):
            self._before = self._items.copy()

    def take_results(self) -> None:
        """Brings what the kernel wrote into the caller's array, if it wrote a copy."""
        if self._bits:
            bits = np.unpackbits(self.bytes, count=self._items.size * self._bits, bitorder="little")
            self._items[:] = np.packbits(bits.reshape(-1, self._bits), 1, bitorder="little")[:, 0]
        if self._before is not None:
            changed = (self._items != self._before).reshape(*self._plain.shape, -1).any(-1)
            np.copyto(self._original, self._plain, where=changed)
        elif self._plain is not self._original:
            self._original[...] = self._plain


def view_of(value: Any) -> NDArray[Any]:  # noqa: ANN401
    """The memory of anything like an array. It is read-only if it is not the value's own."""
    if not hasattr(value, "__array__"):
        return np.asarray(memoryview(value))
    array = np.asarray(value)
    if array.size and not np.may_share_memory(array, np.asarray(value)):
        array.flags.writeable = False
    return array


def _elements(array: NDArray[Any]) -> tuple[str, tuple[int, ...]]:
    """The type and shape as a kernel sees them. Structs are bytes, and complex numbers pairs."""
    if issubclass(array.dtype.type, np.void):
        return "uint8", (*array.shape, array.itemsize)
    if array.dtype.kind == "c":
        return array.real.dtype.name, (*array.shape, 2)
    return array.dtype.name, array.shape


def _members(dtype: np.dtype[Any]) -> Iterator[str]:
    for name in dtype.names or ():
        member = dtype[name].base
        yield from _members(member) if member.names else [member.name]
