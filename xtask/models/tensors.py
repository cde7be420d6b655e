"""Arm's tensors. Each expected array is what Arm's emulation layer leaves, over lavapipe.

The argument is the path of glslang.
"""

import os
import subprocess
import sys
from itertools import chain
from pathlib import Path

import numpy as np
from emulation_layer.cli import get_deploy_paths

from jobs import GLSL_TYPES, Array, Job

HOST = Path("host").absolute()
WORKGROUP, GROUPS = 8, 4
#: The VkFormat of each type.
FORMATS = {
    "bool": 1000460000,
    "uint8": 13,
    "int8": 14,
    "uint16": 74,
    "int16": 75,
    "float16": 76,
    "uint32": 98,
    "int32": 99,
    "float32": 100,
    "int64": 111,
}

rng = np.random.default_rng(0)


def emulate(folder: Path, tensors: list[list[Array]]) -> list[list[Array]]:
    """Runs a folder's kernel. Each binding has a list of tensors."""
    compile_kernel = [sys.argv[1], "--quiet", "--target-env", "vulkan1.3", "kernel.comp"]
    subprocess.run([*compile_kernel, "-o", "kernel.spv"], cwd=folder, check=True)
    request = [np.array([GROUPS, len(tensors), *map(len, tensors)], np.int64).tobytes()]
    for tensor in chain(*tensors):
        head = [FORMATS[tensor.dtype.name], tensor.nbytes, tensor.ndim, *tensor.shape]
        request += [np.array(head, np.int64).tobytes(), tensor.tobytes()]
    layer = get_deploy_paths()
    environment = os.environ | {
        "LD_LIBRARY_PATH": os.environ["LD_LIBRARY_PATH"] + ":" + layer["LD_LIBRARY_PATH"],
        "VK_LAYER_PATH": layer["VK_LAYER_PATH"],
    }
    command = [str(HOST), "kernel.spv", "results"]
    subprocess.run(command, input=b"".join(request), cwd=folder, env=environment, check=True)
    with (folder / "results").open("rb") as results:
        return [
            [np.fromfile(results, it.dtype, it.size).reshape(it.shape) for it in binding]
            for binding in tensors
        ]


def write(name: str, tensors: list[list[Array]], body: str, functions: str = "") -> None:
    """The bindings are `t0`, `t1` and so on, and arrays if they have several tensors."""
    job, declarations = Job(name), []
    for at, binding in enumerate(tensors):
        kind = f"tensorARM<{GLSL_TYPES[binding[0].dtype.name]}, {binding[0].ndim}>"
        length = f"[{len(binding)}]" if len(binding) > 1 else ""
        declarations.append(f"layout(binding = {at}) uniform {kind} t{at}{length};")
    kernel = job.glsl(WORKGROUP, [*declarations, functions], body)
    results = emulate(job.folder, tensors)
    tables = [
        {"binding": at, "element": element, "data": before, "expect": results[at][element]}
        for at, binding in enumerate(tensors)
        for element, before in enumerate(binding)
    ]
    if all(map(np.array_equal, chain(*tensors), chain(*results))):
        raise SystemExit(f"{name} changed nothing under the emulation layer")
    job.write(kernel=kernel, groups=[GROUPS], tensor=tables)


def random(dtype: str, *shape: int) -> Array:
    return (
        rng.integers(0, 2, shape) > 0
        if dtype == "bool"
        else rng.integers(1, 99, shape).astype(dtype)
    )


def coordinates(rank: int) -> str:
    """Different for each invocation, and up to one past the end of each dimension of 3."""
    digits = [f"(id * 37 >> {2 * axis}) % 4" for axis in range(rank)] if rank > 2 else []
    return "uint[]({})".format(", ".join(digits or ["id % 4", "id / 4 * 2"][-rank:]))


def accesses(dtype: str, rank: int) -> None:
    element, count, shape = GLSL_TYPES[dtype], WORKGROUP * GROUPS, (3,) * (rank - 1) + (5,)
    at = coordinates(rank) if rank > 1 else "uint[](id * 2)"
    body = f"""{element} one, some[2];
        tensorReadARM(t0, {at}, one);
        tensorWriteARM(t1, uint[](id, 0), one);
        tensorReadARM(t0, {at}, some);
        tensorWriteARM(t1, uint[](id, 1), some);
        tensorReadARM(t0, {at}, some, gl_TensorOperandsOutOfBoundsValueARM, {element}(101));
        tensorWriteARM(t1, uint[](id, 3), some);"""
    write(f"read-{dtype}-{rank}", [[random(dtype, *shape)], [random(dtype, count, 5)]], body)
    body = f"tensorWriteARM(t0, {at}, {element}[]({element}(100), {element}(100)));"
    write(f"write-{dtype}-{rank}", [[random(dtype, *shape)]], body)


def sizes() -> None:
    out = [np.zeros((WORKGROUP * GROUPS, 3), np.uint32)]
    size = "uint[](tensorSizeARM({0}, 0), tensorSizeARM({0}, 1), tensorSizeARM({0}, 2))".format
    many = [random("float32", *shape) for shape in [(2, 3, 4), (5, 1, 2), (1, 7, 3), (3, 3, 9)]]
    write("sizes", [many[:1], out], f"tensorWriteARM(t1, uint[](id, 0), {size('t0')});")
    body = f"tensorWriteARM(t1, uint[](id, 0), {size('t0[gl_WorkGroupID.x]')});"
    write("array", [many, out], body)
    function = """uint last(tensorARM<float, 3> t) {
        float x;
        tensorReadARM(t, uint[](tensorSizeARM(t, 0) - 1, 0, 1), x);
        return uint(x);
    }"""
    write("parameter", [many[:1], out], "tensorWriteARM(t1, uint[](id, 1), last(t0));", function)


def main() -> None:
    peer = Path(os.environ["LD_LIBRARY_PATH"]).parent
    source = Path(__file__).with_name("tensor_host.c")
    libraries = [f"-I{peer}/include", f"-L{peer}/lib", "-lvulkan"]
    subprocess.run(["cc", str(source), "-o", str(HOST), *libraries], check=True)
    for index, dtype in enumerate(FORMATS):
        accesses(dtype, 1 + index % 5)
    sizes()


if __name__ == "__main__":
    main()
