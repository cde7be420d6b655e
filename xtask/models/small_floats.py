"""Every bit pattern of the small floats, and every rounding boundary, against ml_dtypes."""

from dataclasses import dataclass
from typing import Any

import ml_dtypes
import numpy as np

from jobs import Array, Job, Table, bound, buffer, output

WORKGROUP = 16


@dataclass(frozen=True)
class Format:
    name: str
    bits: int
    #: None for MXINT8, which is int8 / 64.
    model: Any

    @property
    def word(self) -> type[np.unsignedinteger[Any]]:
        return np.uint16 if self.bits == 16 else np.uint8

    @property
    def glsl(self) -> str:
        return "bfloat16_t" if self.name == "bf16" else f"float{self.name}_t"

    def decode(self, codes: Array) -> Array:
        numbers = codes.view(self.model) if self.model else codes.view(np.int8) / 64
        return numbers.astype(np.float32)

    def encode(self, numbers: Array) -> Array:
        rounded = numbers.astype(self.model) if self.model else np.rint(numbers * 64).astype("i1")
        return rounded.view(self.word)

    def pack(self, codes: Array) -> Array:
        """As in a buffer, with the first in the lowest bits."""
        bits = (codes[:, None] >> np.arange(self.bits) & 1).astype(np.uint8)
        return np.packbits(bits.ravel(), bitorder="little")


FORMATS = [
    Format("bf16", 16, ml_dtypes.bfloat16),
    Format("e4m3", 8, ml_dtypes.float8_e4m3fn),
    Format("e5m2", 8, ml_dtypes.float8_e5m2),
    Format("e2m3", 6, ml_dtypes.float6_e2m3fn),
    Format("e3m2", 6, ml_dtypes.float6_e3m2fn),
    Format("e2m1", 4, ml_dtypes.float4_e2m1fn),
    Format("ue8m0", 8, ml_dtypes.float8_e8m0fnu),
    Format("mxint8", 8, None),
]


def boundaries(values: Array) -> Array:
    """Each finite value and each tie between two, with the floats on either side."""
    exact = np.unique(values[np.isfinite(values)]).astype(np.float64)
    points = np.concatenate([exact, (exact[1:] + exact[:-1]) / 2]).astype(np.float32)
    numbers = np.concatenate([points, *(np.nextafter(points, end) for end in (-np.inf, np.inf))])
    return np.pad(numbers, (0, -len(numbers) % WORKGROUP), "edge")


def write(name: str, count: int, arrays: list[tuple[str, Table]], body: str) -> None:
    """The arrays are `x0`, `x1` and so on."""
    job = Job(name)
    declarations = [buffer(at, element, f"x{at}") for at, (element, _) in enumerate(arrays)]
    job.write(
        kernel=job.glsl(WORKGROUP, declarations, body),
        groups=[count // WORKGROUP],
        buffer=bound(*(table for _, table in arrays)),
    )


def kernel_decodes(form: Format, codes: Array, values: Array) -> None:
    """The sign is compared apart, since the zeros are equal."""
    stored, number = form.glsl, "x0[id]"
    if form.bits < 8:
        stored, number = "uint8_t", f"bitcastExtractf{form.name}EXT(x0[id], 0)"
    arrays: list[tuple[str, Table]] = [
        (stored, {"data": codes.view(np.uint8)}),
        ("float16_t", output(values.astype(np.float16))),
        ("float", output(values)),
        ("double", output(values.astype(np.float64))),
        ("uint", output((np.signbit(values) & ~np.isnan(values)).astype(np.uint32))),
    ]
    body = f"""{form.glsl} x = {number};
        x1[id] = float16_t(x); x2[id] = float(x); x3[id] = double(x);
        x4[id] = isnan(float(x)) ? 0 : floatBitsToUint(float(x)) >> 31;"""
    write(f"{form.name}-kernel-decodes", len(codes), arrays, body)


def kernel_encodes(form: Format, source: str, numbers: Array) -> None:
    """NaNs are compared as numbers, and the rest as bits."""
    codes, word = form.encode(numbers.astype(np.float32)), f"uint{form.bits}_t"
    values = form.decode(codes)
    to_bits = f"{form.glsl.removesuffix('_t').removesuffix('16')}BitsToUintEXT"
    arrays: list[tuple[str, Table]] = [
        (source, {"data": numbers}),
        ("float", output(values)),
        (word, output(np.where(np.isnan(values), 0, codes))),
    ]
    if form.name == "bf16":
        to_bits = "bfloat16BitsToUintEXT"
    body = f"""{form.glsl} x = {form.glsl}(x0[id]);
        x1[id] = float(x); x2[id] = isnan(float(x)) ? {word}(0) : {to_bits}(x);"""
    write(f"{form.name}-kernel-encodes-{source}", len(numbers), arrays, body)


def job_converts(form: Format, codes: Array, values: Array, numbers: Array) -> None:
    """A job file's `dtype`, in both directions. The kernel leaves the buffers as they are."""
    rounded = form.encode(numbers)
    tables: list[Table] = [
        {"data": numbers, "dtype": form.name, "expect": form.pack(rounded)},
        {"data": form.pack(codes).tobytes(), "dtype": form.name, "expect": values},
    ]
    if form.model:
        tables.append({"data": codes.view(form.model), "dtype": form.name, "expect": values})
    write(f"{form.name}-job-converts", WORKGROUP, [("uint8_t", it) for it in tables], "")


def main() -> None:
    for form in FORMATS:
        codes = np.arange(1 << form.bits).astype(form.word)
        values = form.decode(codes)
        numbers = boundaries(values)
        kernel_decodes(form, codes, values)
        job_converts(form, codes, values, numbers)
        # Vulkan lets a kernel make only these three.
        if form.name in ("bf16", "e4m3", "e5m2"):
            anything = np.random.default_rng(0).integers(0, 1 << 32, 1 << 16, np.uint32)
            kernel_encodes(form, "float", np.concatenate([numbers, anything.view(np.float32)]))
            kernel_encodes(form, "float16_t", np.arange(1 << 16, dtype=np.uint16).view(np.float16))


if __name__ == "__main__":
    with np.errstate(all="ignore"):
        main()
