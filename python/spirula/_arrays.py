"""Shows an array to a kernel as bytes: its own if they are in the right form, or else a copy."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from spirula._errors import UsageError

# ml_dtypes gives each of these a byte, and a kernel has them packed.
NARROW_BITS = {"float4_e2m1fn": 4, "float6_e2m3fn": 6, "float6_e3m2fn": 6}


class Array:
    """One array of a call. The native module reads `position`, `bytes`, `dtype` and `shape`."""

    def __init__(self, position: int, original: NDArray[Any]) -> None:
        if original.dtype.hasobject:
            raise UsageError("an array of Python objects cannot be given to a kernel")
        self.position = position
        self._original = original
        self._plain = original
        if not (original.flags.c_contiguous and original.dtype.isnative):
            self._plain = original.astype(original.dtype.newbyteorder("="), order="C")
        self.dtype, self.shape = _elements(self._plain)
        self.bytes = self._items = self._plain.reshape(-1).view(np.uint8)
        self._bits = NARROW_BITS.get(self.dtype)
        if self._bits:
            bits = np.unpackbits(self._items[:, None], 1, self._bits, bitorder="little")
            self.bytes = np.packbits(bits, bitorder="little")
        if not original.flags.writeable:
            self.bytes.flags.writeable = False

    def take_results(self) -> None:
        """Brings what the kernel wrote into the caller's array, if it wrote a copy."""
        if self._bits:
            bits = np.unpackbits(self.bytes, count=self._items.size * self._bits, bitorder="little")
            self._items[:] = np.packbits(bits.reshape(-1, self._bits), 1, bitorder="little")[:, 0]
        if self._plain is not self._original:
            self._original[...] = self._plain


def _elements(array: NDArray[Any]) -> tuple[str, tuple[int, ...]]:
    """The type and shape as a kernel sees them. Structs are bytes, and complex numbers pairs."""
    if array.dtype.type is np.void:
        return "uint8", (*array.shape, array.itemsize)
    if array.dtype.kind == "c":
        return array.real.dtype.name, (*array.shape, 2)
    return array.dtype.name, array.shape
