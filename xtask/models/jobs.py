"""Writes job files and their arrays."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Table = Mapping[str, object]

#: lavapipe's with AVX2. The task runs our own kernels of this subgroup size on lavapipe too.
LAVAPIPE_SUBGROUP = 8

EXTENSIONS = (
    "KHR_cooperative_matrix KHR_memory_scope_semantics KHR_shader_subgroup_basic "
    "EXT_shader_explicit_arithmetic_types EXT_scalar_block_layout EXT_buffer_reference "
    "EXT_bfloat16 EXT_float_e4m3 EXT_float_e5m2 EXT_float_e2m1 EXT_float_e2m3 EXT_float_e3m2 "
    "EXT_float_ue8m0 EXT_float_mxint8 NV_cooperative_matrix2 ARM_tensors"
)

GLSL_TYPES = {
    "bool": "bool",
    "float16": "float16_t",
    "float32": "float",
    "float64": "double",
    **{f"{sign}int{bits}": f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)},
}


class Job:
    """The folder `name`. Arrays among the values are saved beside its job file."""

    def __init__(self, name: str) -> None:
        self.folder = Path(name)
        self.folder.mkdir()
        self.arrays = 0

    def glsl(self, workgroup_size: int, declarations: Sequence[str], body: str) -> str:
        """Writes a kernel, and gives its name."""
        lines = ["#version 460"]
        lines += [f"#extension GL_{name} : require" for name in EXTENSIONS.split()]
        lines += [f"layout(local_size_x = {workgroup_size}) in;", *declarations]
        lines += ["void main() {", "uint id = gl_GlobalInvocationID.x;", body, "}", ""]
        (self.folder / "kernel.comp").write_text("\n".join(lines))
        return "kernel.comp"

    def write(self, **keys: object) -> None:
        lines = (f"{key} = {self.toml(value)}\n" for key, value in keys.items())
        (self.folder / "job.toml").write_text("".join(lines))

    def toml(self, value: object) -> str:
        match value:
            case np.ndarray():
                self.arrays += 1
                np.save(self.folder / f"{self.arrays}.npy", value)
                return f'"{self.arrays}.npy"'
            case bytes():
                self.arrays += 1
                (self.folder / f"{self.arrays}.bin").write_bytes(value)
                return f'"{self.arrays}.bin"'
            case dict():
                pairs = (f"{key} = {self.toml(part)}" for key, part in value.items())
                return "{ " + ", ".join(pairs) + " }"
            case list() | tuple():
                return "[" + ", ".join(map(self.toml, value)) + "]"
            case _:
                return json.dumps(value, ensure_ascii=False)


def buffer(binding: int, element: str, name: str) -> str:
    return f"layout(binding = {binding}, scalar) buffer Of_{name} {{ {element} {name}[]; }};"


def as_bytes(array: Array) -> Array:
    return np.ascontiguousarray(array).view(np.uint8)


def output(expected: Array, atol: float = 0.0) -> Table:
    """A buffer that starts as zeros."""
    return {"data": np.zeros_like(expected), "expect": expected, "atol": float(atol)}


def bound(*tables: Table) -> list[Table]:
    """At the bindings from 0."""
    return [{"binding": binding, **table} for binding, table in enumerate(tables)]
