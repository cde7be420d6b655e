"""Cooperative matrices of the shapes and types that lavapipe has.

The numbers are small integers, so every order of a float sum gives the same bits.
"""

import itertools

import numpy as np

from jobs import GLSL_TYPES, LAVAPIPE_SUBGROUP, Array, Job, Table, as_bytes, bound, buffer, output

SIDE = 8
#: Two workgroups of two subgroups, each with matrices of its own.
TEAMS = 4
PRELUDE = """
#define M(T, rows, columns, use) coopmat<T, gl_ScopeSubgroup, rows, columns, gl_MatrixUse##use>
#define TEAM (gl_WorkGroupID.x * 2 + gl_SubgroupID)
#define LOAD(m, array, rows, columns) coopMatLoad(m, array, TEAM * rows * columns, columns, 0)
#define STORE(m, array, rows, columns) coopMatStore(m, array, TEAM * rows * columns, columns, 0)
"""

rng = np.random.default_rng(0)


def random(dtype: str, rows: int = SIDE, columns: int = SIDE) -> Array:
    if "float" in dtype:
        return rng.integers(-6, 7, (TEAMS, rows, columns)).astype(dtype)
    limits = np.iinfo(dtype)
    return rng.integers(limits.min, limits.max, (TEAMS, rows, columns), endpoint=True).astype(dtype)


def write(
    name: str,
    inputs: list[Array],
    expected: Array,
    body: str,
    *more: str,
    subgroup_size: int = LAVAPIPE_SUBGROUP,
) -> None:
    """The inputs are `a`, `b` and `c`, of types `Ta` and so on, and the output is `d`."""
    job, declarations = Job(name), [PRELUDE]
    arrays = [*zip("abc", inputs, strict=False), ("d", expected)]
    for binding, (letter, array) in enumerate(arrays):
        element = GLSL_TYPES[array.dtype.name]
        declarations += [f"#define T{letter} {element}", buffer(binding, element, letter)]
    tables: list[Table] = [{"data": as_bytes(array)} for array in inputs]
    job.write(
        kernel=job.glsl(2 * subgroup_size, [*declarations, *more], body),
        groups=[TEAMS // 2],
        subgroup_size=subgroup_size,
        buffer=bound(*tables, output(np.ascontiguousarray(expected))),
    )


def products() -> None:
    kinds = [("float16", "float16"), ("float16", "float32"), ("int8", "int32"), ("uint8", "uint32")]
    for (factor, total), (m, n, k) in itertools.product(kinds, [(8, 8, 8), (16, 24, 32)]):
        a, b, c = random(factor, m, k), random(factor, k, n), random(total, m, n)
        expected = (a.astype(np.int64) @ b.astype(np.int64) + c.astype(np.int64)).astype(total)
        body = f"""M(Ta, {m}, {k}, A) x; M(Tb, {k}, {n}, B) y; M(Tc, {m}, {n}, Accumulator) z;
            LOAD(x, a, {m}, {k}); LOAD(y, b, {k}, {n}); LOAD(z, c, {m}, {n});
            STORE(coopMatMulAdd(x, y, z), d, {m}, {n});"""
        write(f"product-{factor}-{total}-{m}x{n}x{k}", [a, b, c], expected, body)


def transfers() -> None:
    """With gaps, through shared memory, and with strides in wider elements."""
    uses = [("float16", "A"), ("float16", "B"), ("int8", "B"), ("float32", "Accumulator")]
    for (dtype, use), loads, stores in itertools.product(uses, (0, 1), (0, 1)):
        a = random(dtype, SIDE, 2 * SIDE)
        expected = a[:, :, :SIDE] if loads == stores else a[:, :, :SIDE].swapaxes(1, 2)
        body = f"""M(Ta, 8, 8, {use}) x, y;
            coopMatLoad(x, a, TEAM * 128, 16, {loads});
            coopMatStore(x, staged, gl_SubgroupID * 24, 3, 1);
            barrier();
            coopMatLoad(y, staged, gl_SubgroupID * 24, 3, 1);
            coopMatStore(y, d, TEAM * 64, 8, {stores});"""
        name = f"transfer-{dtype}-{use}-{loads}{stores}"
        write(name, [a], expected, body, "shared uvec4 staged[48];")


def elementwise() -> None:
    for dtype in ("float16", "float32", "int32", "uint32"):
        a, b = random(dtype), random(dtype)
        two = np.dtype(dtype).type(2)
        cases = {
            "arithmetic": ("x = (x + y) * y - -x * Ta(2);", (a + b) * b + a * two),
            "elements": (
                "for (int i = 0; i < x.length(); i++) x[i] = max(x[i], y[i]);",
                np.maximum(a, b),
            ),
            "splat": ("x = x * x / M(Ta, 8, 8, Accumulator)(Ta(2));", divide(a * a, two)),
        }
        for name, (statement, expected) in cases.items():
            body = f"""M(Ta, 8, 8, Accumulator) x, y; LOAD(x, a, 8, 8); LOAD(y, b, 8, 8);
                {statement} STORE(x, d, 8, 8);"""
            write(f"{name}-{dtype}", [a, b], expected, body)


def divide(dividend: Array, divisor: float) -> Array:
    """Integers are rounded toward zero."""
    return (dividend.astype(np.float64) / divisor).astype(dividend.dtype)


def conversions() -> None:
    pairs = [("float32", "float16"), ("float16", "float32"), ("float32", "int32")]
    pairs += [("int32", "float32"), ("uint32", "float32"), ("int32", "uint32")]
    cases = [(source, target, "Accumulator") for source, target in pairs]
    cases += [
        (*pair, use) for pair in [("float32", "float16"), ("int32", "int8")] for use in ("A", "B")
    ]
    for source, target, use in cases:
        a = random(source)
        body = f"""M(Ta, 8, 8, Accumulator) x; LOAD(x, a, 8, 8);
            STORE(M(Td, 8, 8, {use})(x), d, 8, 8);"""
        write(f"convert-{source}-{target}-{use}", [a], a.astype(target), body)


def callbacks_and_transposes() -> None:
    for dtype, (m, n) in itertools.product(("float16", "float32"), [(8, 8), (16, 32)]):
        a, (rows, columns) = random(dtype, m, n), np.indices((m, n))
        cases = {
            "rows": ("coopMatReduceNV(y, x, 1, add)", a.sum(2, keepdims=True).repeat(n, 2)),
            "columns": ("coopMatReduceNV(y, x, 2, add)", a.sum(1, keepdims=True).repeat(m, 1)),
            "all": ("coopMatReduceNV(y, x, 3, add)", a.sum((1, 2), keepdims=True) + 0 * a),
            "each": ("coopMatPerElementNV(y, x, mark, 3u)", a + 3 * rows + columns),
        }
        if m > SIDE:
            pooled = a.reshape(TEAMS, m // 2, 2, n // 2, 2).sum((2, 4))
            cases["2x2"] = ("coopMatReduceNV(y, x, 4, add)", pooled)
        if dtype == "float16":
            cases["transpose"] = ("coopMatTransposeNV(y, x)", a.swapaxes(1, 2))
        for name, (call, expected) in cases.items():
            shape, use = "{}, {}".format(*expected.shape[1:]), "Accumulator"
            body = f"""M(Ta, {m}, {n}, {use}) x; LOAD(x, a, {m}, {n});
                M(Td, {shape}, {"B" if name == "transpose" else use}) y; {call};
                STORE(y, d, {shape});"""
            functions = """Ta add(const in Ta x, const in Ta y) { return x + y; }
                Ta mark(const in uint r, const in uint c, const in Ta x, const in uint step) {
                    return x + Ta(step * r + c);
                }"""
            # lavapipe gets these wrong, also as glslang compiles them, so it is not given them.
            size = 16 if m > SIDE and name in ("rows", "columns") else LAVAPIPE_SUBGROUP
            title = f"{name}-{dtype}-{m}x{n}"
            write(title, [a], expected.astype(dtype), body, functions, subgroup_size=size)


if __name__ == "__main__":
    products()
    transfers()
    elementwise()
    conversions()
    callbacks_and_transposes()
