"""Kernels come from files and strings, in every form."""

import subprocess
import sys

import numpy as np
import pytest
from kernels import EXAMPLES

import spirula

SOURCE = """\
#version 450
#extension GL_GOOGLE_include_directive : require
#include "base.h"
layout(local_size_x = 1) in;
layout(binding = 0) buffer Y { int y; };
void main() {
#if FAST
    y = BASE + EXTRA;
#endif
}
"""


def result(kernel):
    y = np.zeros(1, np.int32)
    kernel(1, y=y)
    return y[0]


def program(*arguments):
    command = [sys.executable, "-m", "spirula", *arguments]
    return subprocess.run(command, capture_output=True, check=True).stdout


def test_macros_includes_and_files_as_windows_saves_them(tmp_path):
    folder = tmp_path / "mes données"
    folder.mkdir()
    for name, text in [("base.h", "#define BASE 40\n"), ("k.comp", SOURCE)]:
        (folder / name).write_text(text, encoding="utf-8-sig", newline="\r\n")
    defines = {"FAST": True, "EXTRA": 2}
    assert result(spirula.load(folder / "k.comp", defines=defines)) == 42
    assert result(spirula.loads(SOURCE, defines=defines, include_dirs=folder)) == 42


def test_binaries_and_assembly_load_from_memory():
    path, x = EXAMPLES / "rms-norm/rms_norm.comp", np.array([3, -3], np.float32)
    for source in [program("as", path, "-o", "-"), program("dis", path).decode()]:
        y = np.zeros(2, np.float32)
        spirula.loads(source)(1, x=x, weight=np.float32([1, 2]), y=y, width=2, epsilon=7)
        assert y.tolist() == [0.75, -1.5]


def test_an_invalid_kernel_is_reported_at_its_line():
    with pytest.raises(spirula.InvalidKernelError) as error:
        spirula.loads("#version 450\nvoid main() {\n    missing = 1;\n}", name="bad.comp")
    assert (error.value.file, error.value.line) == ("bad.comp", 3)
    assert "missing = 1;" in str(error.value)


def test_a_missing_file_is_pythons_own_error(tmp_path):
    with pytest.raises(FileNotFoundError):
        spirula.load(tmp_path / "absent.comp")


def test_the_package_carries_the_program_and_its_driver():
    assert program("--version").decode().split() == ["spirula", spirula.__version__]
    assert b"spirula_program" in program("exec", "--manifest")
