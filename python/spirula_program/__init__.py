"""Starts the `spirula` program, which the wheel has in this folder, beside the driver.

This is a package of its own so that the program does not wait for NumPy to be imported.
"""

import os
import sys
from pathlib import Path
from typing import NoReturn


def main() -> NoReturn:
    """Replaces this process. The name stays, since under `glslc` the program is a compiler."""
    name = "glslc" if Path(sys.argv[0]).stem == "glslc" else "spirula"
    os.execv(Path(__file__).with_name("spirula"), [name, *sys.argv[1:]])
