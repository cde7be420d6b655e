"""llama.cpp's attention, with the tiles and constants that ggml-vulkan.cpp gives it."""

from dataclasses import dataclass

import numpy as np

from ggml import Type, Variant, ceil_div, pick, variants
from jobs import Array, Job, as_bytes, bound, output

CASES = 10
HEADS, KV_HEADS = 4, 2
HEAD_SIZES = [(64, 64), (128, 128), (80, 80), (72, 72), (192, 128), (40, 40), (256, 256)]
KV_TYPES = ["f16", "q8_0", "f16", "q4_0", "f32", "q4_1", "f16", "q5_0", "q5_1", "iq4_nl"]
MASK, SOFTCAP, Q_IN_REGISTERS, FLIP, FLIP_DIRECT = 2, 4, 32, 64, 128
HAS_SINKS = 1 << 24


@dataclass
class Tuning:
    workgroup_size: int
    rows: int
    columns: int
    subgroup_size: int
    d_split: int = 0
    row_split: int = 0
    stages: int = 0
    flags: int = 0


def khr_tuning(rng: np.random.Generator, sizes: int, queries: int, flips: bool) -> Tuning:
    """NVIDIA's devices have subgroups of 32, and AMD's of 64."""
    warp = 32 << pick(rng, 2)
    tuning = Tuning(4 * warp, 16, 64, warp, min(8, (sizes & -sizes) // 4), 4)
    if flips:
        tuning.rows, tuning.columns = 64, 32
        tuning.flags = FLIP | (FLIP_DIRECT if warp == 64 else 0)
    elif warp == 32:
        tuning.stages = int(sizes < 256)
    elif queries >= 64:
        tuning.rows, tuning.flags = [(16, Q_IN_REGISTERS), (32, 0)][pick(rng, 2)]
    return tuning


def nv_tuning(sizes: int, queries: int, kv: Type) -> Tuning:
    if queries < 32:
        return Tuning(256 if sizes % 32 == 0 else 128, 32, 32, 32)
    return Tuning(128, 64, 32 if kv.block_elements > 1 or sizes >= 256 else 64, 32)


def attention(q: Array, k: Array, v: Array, bias: Array, softcap: float, sinks: Array) -> Array:
    """Heads come first in the arguments, and second in the result."""
    k, v = (array.repeat(HEADS // KV_HEADS, 0) for array in (k, v))
    scores = q @ k.swapaxes(1, 2) / np.sqrt(q.shape[-1])
    weights = np.exp((softcap * np.tanh(scores / softcap) if softcap else scores) + bias)
    totals = weights.sum(-1, keepdims=True) + np.exp(sinks)[:, None, None]
    return np.asarray(weights / totals @ v).swapaxes(0, 1)


def write(variant: Variant, case: int) -> None:
    rng, flips, is_nv = variant.rng(case), "flip" in variant.name, "cm2" in variant.name
    kv = Type.named("bf16" if "bf16" in variant.name else "f16" if flips else KV_TYPES[case])
    step = max(kv.block_elements, 16 if flips else 1)
    suitable = [sizes for sizes in HEAD_SIZES if sizes[0] % step == 0]
    key_size, value_size = suitable[pick(rng, len(suitable))]
    queries = [70, 37, 19, 2][0 if flips else pick(rng, 4)]
    keys = 128 if flips or pick(rng, 2) else 113
    # With few queries, the rows of a tile are the heads that share their keys.
    group = HEADS // KV_HEADS if queries <= 8 else 1
    rows, sizes = group if group > 1 else queries, key_size | value_size
    tuning = nv_tuning(sizes, rows, kv) if is_nv else khr_tuning(rng, sizes, rows, flips)

    has_mask, has_sinks = pick(rng, 4) > 0, pick(rng, 3) == 0
    softcap, max_bias = 10.0 * (pick(rng, 3) == 0), 8.0 * (has_mask and pick(rng, 3) == 0)
    q = rng.standard_normal((HEADS, queries, key_size), np.float32)
    k_bytes, k = kv.random(rng, KV_HEADS, keys, key_size)
    v_bytes, v = kv.random(rng, KV_HEADS, keys, value_size)
    mask = rng.uniform(-1, 1, (queries, keys)).astype(np.float16)
    mask[np.arange(keys) > np.arange(queries)[:, None] + 20] = -np.inf
    sinks = rng.uniform(0, 3, HEADS).astype(np.float32)
    slope = 2 ** (-max_bias / HEADS)
    bias = slope ** np.arange(1, HEADS + 1)[:, None, None] * (mask if has_mask else 0)
    expected = attention(q, k, v, bias, softcap, sinks if has_sinks else sinks - np.inf)

    # The shaders take four floats as one block.
    elements, size = (4, 16) if kv.name == "f32" else (kv.block_elements, kv.block_bytes)
    strides = [key_size, q[0].nbytes, q.nbytes]
    for length, data in ((key_size, k_bytes), (value_size, v_bytes)):
        strides += [length // elements, data.nbytes // KV_HEADS, data.nbytes]
    clamps = keys % tuning.columns > 0 or (is_nv and sizes % 16 > 0)
    clamps |= not is_nv and (strides[3] | strides[6]) % 8 > 0
    flags = tuning.flags | MASK * has_mask | SOFTCAP * (softcap > 0)
    constants = [tuning.workgroup_size, tuning.rows, tuning.columns, key_size, value_size]
    constants += [int(clamps), tuning.d_split, tuning.row_split, tuning.subgroup_size]
    constants += [tuning.stages, flags, 0, kv.code, kv.code, size, size]
    shapes = [rows, keys, HEADS, queries, 1, HEADS, 1, KV_HEADS, 1, KV_HEADS, 1]
    shapes += [queries * has_mask, int(has_mask), int(has_mask)]

    # Queries and weights are rounded to the type of the matrices.
    tolerance = 0.01 if "f16acc" in variant.name or kv.name == "bf16" else 0.003
    job = Job(f"{variant.name}-{case}")
    job.write(
        **variant.kernel(job),
        groups=[queries if group > 1 else ceil_div(queries, tuning.rows), HEADS // group],
        subgroup_size=tuning.subgroup_size,
        spec=dict(enumerate(constants)),
        push=[
            {"u32": shapes + strides},
            {"f32": [key_size**-0.5 / (softcap or 1), max_bias, softcap]},
            {"u32": HAS_SINKS * has_sinks | HEADS},
            {"f32": [slope, slope**0.5]},
            {"u32": [group, keys, 1]},
        ],
        buffer=bound(
            *({"data": as_bytes(data)} for data in (q, k_bytes, v_bytes, mask, sinks)),
            output(expected.astype(np.float32, order="C"), tolerance * np.abs(expected).max()),
            *[{"zeros": 4, "dtype": "u8"}] * 2,
        ),
    )


if __name__ == "__main__":
    for each in variants("flash_attn_cm1.comp", "flash_attn_cm1_flip.comp", "flash_attn_cm2.comp"):
        for number in range(CASES):
            write(each, number)
