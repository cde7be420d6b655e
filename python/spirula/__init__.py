"""Runs and checks GPU compute kernels on NumPy arrays, on a machine with no GPU.

`load` reads a kernel from a file, and `loads` from a string. `Kernel.run` runs it, and
`Kernel.check` finds its races, overruns and unset values.
"""

from spirula._call import Local
from spirula._errors import (
    CheckError,
    Error,
    InvalidKernelError,
    SpirulaWarning,
    UnsupportedError,
    UnsupportedOnDeviceError,
    UsageError,
)
from spirula._findings import Finding, Place
from spirula._kernel import Kernel, load, loads
from spirula._native import VERSION, Profile

__version__ = VERSION

__all__ = [
    "CheckError",
    "Error",
    "Finding",
    "InvalidKernelError",
    "Kernel",
    "Local",
    "Place",
    "Profile",
    "SpirulaWarning",
    "UnsupportedError",
    "UnsupportedOnDeviceError",
    "UsageError",
    "load",
    "loads",
]
