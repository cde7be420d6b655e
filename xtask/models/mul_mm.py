"""llama.cpp's matrix products, with the tiles and constants that ggml-vulkan.cpp gives them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ggml import Type, Variant, ceil_div, pick, variants
from jobs import LAVAPIPE_SUBGROUP, Array, Job, Table, as_bytes, bound, output

#: The types that share one shader, which a constant chooses among.
UNIFIED = "q1_0 q2_0 q4_0 q4_1 q5_0 q5_1 q8_0 q2_k q3_k q6_k tq1_0 tq2_0"
B_TYPES = {"float": "f32", "float16_t": "f16", "uint16_t": "bf16", "bfloat16_t": "bf16"}
#: Subgroup sizes, each with a device's matrix shape: NVIDIA's two, AMD's and lavapipe's.
DEVICES = [(32, 16, 16, 16), (32, 16, 8, 16), (64, 16, 16, 16), (LAVAPIPE_SUBGROUP, 8, 8, 8)]
AMD_RDNA3 = 4
STREAM_K = 15
BATCHES, EXPERTS, EXPERTS_USED = 2, 3, 2


@dataclass
class Pipeline:
    subgroup_size: int
    #: From id 0. The second and third are the rows and columns of a workgroup's tile.
    constants: list[int]
    is_aligned: bool


def khr_pipeline(rng: np.random.Generator, a: Type, has_ids: bool) -> Pipeline:
    warp, *shape = DEVICES[pick(rng, len(DEVICES))]
    depth, least = 32 if a.block_elements > 1 else 16, max(warp, 32)
    tiles = [[least, 32, 32, depth, 32 * warp // least, 32]]
    if warp != LAVAPIPE_SUBGROUP:
        tiles += [[128, 64, 64, depth, warp, 32], [128, 128, 128, depth, 2 * warp, 64]]
    if warp == 32 and not has_ids:
        tiles += [[64, 32, 16, 32, 16, 16], [128, 32, 32, 32, 16, 16]]
    aligned = pick(rng, 2)
    constants = [*tiles[pick(rng, len(tiles))], 2, *shape, warp, aligned]
    return Pipeline(warp, constants, bool(aligned))


def nv_pipeline(rng: np.random.Generator, a: Type, has_ids: bool) -> Pipeline:
    if a.block_elements == 1:
        tiles = [[256, 128, 256, 64, 1], [256, 128, 128, 64, 0], [128, 64, 64, 64, 0]]
    elif has_ids:
        tiles = [[256, 128, 128, 64, 1], [256, 128, 64, 64, 0]]
    else:
        tiles = [[256, 128, 256, 64, 1], [256, 128, 128, 64, 1], [256, 32, 64, 128, 0]]
    if not has_ids:
        tiles += [[128, 32, 16, 64, 0], [128, 32, 32, 128, 0]]
    aligned = pick(rng, 2)
    return Pipeline(32, [*tiles[pick(rng, len(tiles))], aligned, 32], bool(aligned))


def integer_pipeline(rng: np.random.Generator, a: Type) -> Pipeline:
    """The shader counts on RDNA3's owners of elements, which are spirula's with subgroups of 32."""
    largest = (64, 128) if a.block_elements == 256 or a.name == "nvfp4" else (128, 128)
    rows, columns = [(32, 32), (64, 64), largest][pick(rng, 3)]
    constants = [rows * columns // 32, rows, columns, 32, 32, 32, 2, 16, 16, 16, 32, AMD_RDNA3]
    return Pipeline(32, constants, True)


def random_q8_1(rng: np.random.Generator, *shape: int) -> tuple[Array, Array]:
    """Four blocks of 32 lie together, after their scales and scaled sums."""
    codes = rng.integers(-127, 128, (np.prod(shape) // 128, 4, 32), np.int8)
    scales = (rng.uniform(0.5, 1, (len(codes), 4, 1)) / 64).astype(np.float16)
    numbers = codes * scales.astype(np.float64)
    heads = np.concatenate([scales, numbers.sum(-1, keepdims=True).astype(np.float16)], -1)
    parts = [as_bytes(part).reshape(len(codes), -1) for part in (heads, codes)]
    return np.concatenate(parts, -1), numbers.reshape(shape)


def divisions(*divisors: int) -> tuple[list[int], int]:
    """The multipliers and the packed shifts with which the shaders divide."""
    shifts = [(divisor - 1).bit_length() for divisor in divisors]
    multipliers = [((1 << s) - d << 32) // d + 1 for s, d in zip(shifts, divisors, strict=True)]
    return multipliers, sum(shift << 8 * slot for slot, shift in enumerate(shifts))


def row_map(experts: Array, tile_columns: int) -> tuple[Array, int]:
    """The tiles of tokens that go to each expert, and where in that array the tokens start."""
    heads, tiles = [], []
    for expert in range(EXPERTS):
        tokens, slots = np.nonzero(experts == expert)
        for start in range(0, len(tokens), tile_columns):
            tile = (tokens << 16 | slots)[start : start + tile_columns]
            heads += [expert, len(tile)]
            tiles.append(np.pad(tile, (0, tile_columns - len(tile))))
    return np.concatenate([[len(tiles)], heads, *tiles]).astype(np.uint32), 1 + len(heads)


def write(variant: Variant, a: Type) -> None:
    rng, defines, source = variant.rng(a.code), variant.defines, Path(variant.source).stem
    has_ids, is_nv, is_integer = "MUL_MAT_ID" in defines, "cm2" in source, "mmq" in source
    if is_integer:
        pipeline = integer_pipeline(rng, a)
    else:
        pipeline = (nv_pipeline if is_nv else khr_pipeline)(rng, a, has_ids)
    extra = [a.code, a.block_bytes][: 1 + is_nv] if "MULMAT_QUANT" in defines else []
    spec = dict(enumerate(pipeline.constants + extra))
    rows, columns = pipeline.constants[1:3]

    # A whole tile and a ragged one each way. Stream-K takes only whole ones.
    streams = is_nv and not has_ids and pipeline.is_aligned and pick(rng, 3) == 0
    m, n = (size + (size if streams else 1 + pick(rng, size - 1)) for size in (rows, columns))
    step = max(a.block_elements, 256 if streams else 128 if pipeline.is_aligned else 1)
    k = ceil_div(257 + pick(rng, 100), step) * step
    stride_b = ceil_div(k, 64) * 64 if is_nv and has_ids else k
    b_shape = (n, EXPERTS_USED, k) if has_ids else (BATCHES, n, k)

    a_bytes, weights = a.random(rng, EXPERTS if has_ids else BATCHES, m, k)
    if is_integer:
        b_bytes, inputs = random_q8_1(rng, *b_shape)
    else:
        b = Type.named(B_TYPES[defines["B_TYPE_SCALAR"]])
        b_bytes, inputs = b.random(rng, *b_shape)
        b_bytes = np.pad(b_bytes, [(0, 0), (0, 0), (0, (stride_b - k) * b.block_bytes)])

    push = [m, n, k, k, stride_b, m, m * k]
    others: list[Table]
    if has_ids:
        experts = rng.permuted(np.tile(np.arange(EXPERTS, dtype=np.int32), (n, 1)), axis=1)
        experts = experts[:, :EXPERTS_USED]
        every = np.einsum("emk,tsk->tsem", weights, inputs, optimize=True)
        expected = np.take_along_axis(every, experts[:, :, None, None], 2)[:, :, 0]
        tiles, start = row_map(experts, columns)
        push += [EXPERTS_USED * stride_b, EXPERTS_USED * m, EXPERTS_USED, n]
        push += [EXPERTS_USED, EXPERTS_USED, EXPERTS, start]
        groups, others = [2, int(tiles[0]) + 1, 1], [{"data": experts}, {"data": tiles}]
    else:
        expected = inputs @ weights.swapaxes(1, 2)
        push += [n * k, n * m, 0, BATCHES, k, BATCHES, BATCHES, 1, 1]
        groups, others = [2, 2, BATCHES], []
        if not is_integer:
            units = ceil_div(k, 256)
            (tiling, tiling_shifts), (batching, shifts) = (
                divisions(units, 2, 2),
                divisions(BATCHES, 1, 1),
            )
            push += [n, units, 4 * units, 0, *tiling, *batching, tiling_shifts, shifts]
            others = [{"zeros": 1, "dtype": "f32"}]
        if streams:
            spec[STREAM_K], groups = 1, [BATCHES]

    # Factors are rounded to f16, and so is each partial sum of an f16 accumulator.
    tolerance = (0.03 if "f16acc" in variant.name else 0.005) * expected.std()
    job = Job(f"{variant.name}-{a.name}")
    job.write(
        **variant.kernel(job),
        groups=groups,
        subgroup_size=pipeline.subgroup_size,
        spec=spec,
        push=[{"u32": push}],
        buffer=bound(
            {"data": a_bytes},
            {"data": b_bytes},
            output(expected.astype(np.float32), tolerance),
            *others,
        ),
    )


def types_of(variant: Variant) -> list[str]:
    if "MULMAT_QUANT" in variant.defines:
        return UNIFIED.split() + (["q4_k", "q5_k"] if "cm1" in variant.name else [])
    # These would read an f32 A as f16. ggml converts it first, and never makes their pipelines.
    if "DATA_A_F32" in variant.defines and "cm2" in variant.name:
        return []
    prefix = "DATA_A_"
    return [name.removeprefix(prefix).lower() for name in variant.defines if prefix in name]


if __name__ == "__main__":
    for each in variants("mul_mm.comp", "mul_mm_cm2.comp", "mul_mmq_cm1.comp"):
        for type_name in types_of(each):
            write(each, Type.named(type_name))
