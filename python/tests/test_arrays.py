"""Every form of array reaches the kernel as its values, or is refused."""

import array
import tracemalloc

import ml_dtypes
import numpy as np
import pytest
from kernels import EXAMPLES, mapping, shader

import spirula

DOUBLE = mapping("float", "float", "2 * x[i]")
COPY_WORDS = mapping("uint", "uint", "x[i]")


def floats(*values):
    return np.array(values, np.float32)


def test_an_ordinary_array_is_not_copied():
    x, y = np.ones(1 << 22, np.float32), np.zeros(1 << 22, np.float32)
    x.flags.writeable = False
    tracemalloc.start()
    DOUBLE.run(2, x=x, y=y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 16
    assert y[:3].tolist() == [2, 2, 0]


@pytest.mark.parametrize(
    "form",
    [
        np.asfortranarray,
        lambda it: it.astype(">f4"),
        lambda it: np.repeat(it, 2, axis=1)[:, ::2],
        lambda it: it[::-1].copy()[::-1],
        lambda it: np.frombuffer(bytearray(b"?" + it.tobytes()), np.float32, offset=1).reshape(
            2, 3
        ),
    ],
    ids=["fortran", "big-endian", "strided", "reversed", "misaligned"],
)
def test_the_kernel_sees_c_order_whatever_the_layout(launch, form):
    kernel = mapping("float", "float", "10 * x[i] + i")
    x, y = form(floats([1, 2, 3], [4, 5, 6])), form(np.zeros((2, 3), np.float32))
    launch(kernel, 6, x=x, y=y)
    assert y.tolist() == [[10, 21, 32], [43, 54, 65]]
    assert x.tolist() == [[1, 2, 3], [4, 5, 6]]


def test_atomics_work_on_bytes_at_an_odd_address(launch):
    kernel = shader("layout(binding = 0) buffer N { uint n; };", "atomicAdd(n, 1);", size=8)
    memory = np.full(6, 7, np.uint8)
    launch(kernel, 2, n=memory[1:5])
    assert memory.tolist() == [7, 23, 7, 7, 7, 7]


@pytest.mark.parametrize(
    ("glsl", "dtype"),
    [
        ("float16_t", np.float16),
        ("bfloat16_t", ml_dtypes.bfloat16),
        ("floate4m3_t", ml_dtypes.float8_e4m3fn),
        ("floate5m2_t", ml_dtypes.float8_e5m2),
    ],
)
def test_small_floats_round_as_numpy_does(launch, glsl, dtype):
    x = np.random.default_rng(0).standard_normal(64).astype(np.float32)
    small, back = np.zeros(64, dtype), np.zeros(64, np.float32)
    launch(mapping("float", glsl, f"{glsl}(x[i])"), 64, x=x, y=small)
    launch(mapping(glsl, "float", "float(x[i])"), 64, x=small, y=back)
    assert back.tolist() == x.astype(dtype).astype(np.float32).tolist()


def test_floats_below_a_byte_are_packed_from_the_lowest_bit(launch):
    nibbles = np.array([0.5, 1, 1.5, 2, 3, 4, 6, -0.5]).astype(ml_dtypes.float4_e2m1fn)
    word, back = np.zeros(1, np.uint32), np.zeros_like(nibbles)
    launch(COPY_WORDS, 1, x=nibbles, y=word)
    launch(COPY_WORDS, 1, x=word, y=back)
    assert word[0] == 0x97654321
    assert back.tobytes() == nibbles.tobytes()

    sixes = np.array([0x01, 0x3F, 0x00, 0x21], np.uint8).view(ml_dtypes.float6_e2m3fn)
    three = np.zeros(3, np.uint8)
    launch(mapping("uint8_t", "uint8_t", "x[i]"), 3, x=sixes, y=three)
    assert three.tolist() == [0xC1, 0x0F, 0x84]


@pytest.mark.parametrize(
    ("kernel", "given", "phrases"),
    [
        (DOUBLE, np.float64, ["float64", "float32", ".astype(numpy.float32)"]),
        (DOUBLE, np.int32, ["int32", "float32", ".view(numpy.uint8)"]),
        (DOUBLE, ml_dtypes.bfloat16, ["bfloat16", "float32"]),
        (COPY_WORDS, np.int64, ["int64", "uint32", ".astype(numpy.uint32)"]),
        (COPY_WORDS, np.bool_, ["booleans", "uint32"]),
        (mapping("bfloat16_t", "float", "float(x[i])"), np.float16, ["ml_dtypes.bfloat16"]),
        (DOUBLE, ml_dtypes.float8_e4m3fnuz, ["float8_e4m3fnuz"]),
        (DOUBLE, object, ["Python objects"]),
    ],
)
def test_a_contradicting_type_is_refused_with_both_names(kernel, given, phrases):
    with pytest.raises(TypeError) as refusal:
        kernel.run(1, x=np.ones(8, given), y=np.zeros(4, np.uint8))
    assert all(phrase in str(refusal.value) for phrase in phrases), refusal.value


def test_raw_bytes_and_packed_integers_pass(launch):
    y = np.zeros(1, np.uint32)
    for x in [
        b"\x01\x02\x03\xff",
        np.array([1, 2, 3, -1], np.int8),
        array.array("H", [513, 65283]),
    ]:
        y[0] = 0
        launch(COPY_WORDS, 1, x=x, y=y)
        assert y[0] == 0xFF030201
    result = bytearray(4)
    launch(DOUBLE, 1, x=floats(1.5).view(np.uint8), y=result)
    assert result == floats(3).tobytes()


def test_halves_in_words_pass_with_a_warning():
    y = floats(0)
    with pytest.warns(spirula.SpirulaWarning, match="float16.*uint32"):
        mapping("uint", "float", "unpackHalf2x16(x[0]).y").run(1, np.float16([1, 2.5]), y)
    assert y[0] == 2.5


def test_structs_and_complex_numbers(launch):
    kernel = shader(
        """layout(binding = 0) buffer Block { uint count; float scale; };
        layout(binding = 1) buffer Z { vec2 z[]; };""",
        "z[i] = z[i].yx * scale; count += 1;",
    )
    block = np.array((4, 2.0), [("count", "u4"), ("scale", "f4")])
    z = np.array([1 + 3j], np.complex64)
    launch(kernel, 1, Block=block, z=z)
    assert (block["count"], z[0]) == (5, 6 + 2j)
    with pytest.raises(spirula.UsageError, match="`scale` is only one member of `Block`"):
        kernel.run(1, scale=floats(2), z=z)


def test_a_read_only_array_is_an_input_and_never_an_output(launch, tmp_path):
    np.save(tmp_path / "x.npy", floats(1, 2))
    x, y = np.load(tmp_path / "x.npy", mmap_mode="r"), floats(0, 0)
    launch(DOUBLE, 2, x=x, y=y)
    assert y.tolist() == [2, 4]
    with pytest.raises(spirula.UsageError, match="read-only"):
        launch(DOUBLE, 2, x=y, y=x)


def test_a_pointer_cannot_write_a_read_only_array(launch):
    kernel = shader(
        """layout(buffer_reference) buffer Ref { uint8_t v; };
        layout(push_constant) uniform P { Ref target; };""",
        "target.v = uint8_t(1);",
    )
    frozen = bytes(bytearray(16))
    with pytest.raises(spirula.UsageError, match="read-only"):
        launch(kernel, 1, target=frozen)
    assert not any(frozen)


def test_one_array_may_be_input_and_output(launch):
    x = floats([1, 2], [3, 4]).T
    launch(DOUBLE, 4, x=x, y=x)
    assert x.tolist() == [[2, 6], [4, 8]]


def test_a_copy_does_not_undo_what_was_written_through_another_array(launch):
    kernel = shader(
        "layout(binding = 0) buffer A { float a[]; }; layout(binding = 1) buffer B { float b[]; };",
        "if (i < 2) a[i] = 1; else b[i] = 2;",
    )
    memory = np.zeros(8, np.float32)
    launch(kernel, 4, a=memory[::2], b=memory[::2])
    assert memory[::2].tolist() == [1, 1, 2, 2]


def test_an_object_that_gives_only_copies_is_no_output():
    class Lazy:
        def __array__(self, dtype=None, copy=None):
            return floats(4)

    y = floats(0)
    DOUBLE.run(1, x=Lazy(), y=y)
    assert y[0] == 8
    with pytest.raises(spirula.UsageError, match="read-only"):
        DOUBLE.run(1, x=y, y=Lazy())


def test_the_members_of_a_struct_have_types_and_byte_orders_too():
    y = floats(0, 0)
    DOUBLE.run(2, x=np.array([([1, 2],)], [("a", ">f4", 2)]), y=y)
    assert y.tolist() == [2, 4]
    with pytest.raises(spirula.UsageError, match="(?s)float64.*float32.*structured"):
        DOUBLE.run(2, x=np.ones(2, [("a", float)]), y=y)


def test_the_checks_see_that_two_arrays_overlap():
    memory = np.ones(9, np.float32)
    findings = DOUBLE.check(8, x=memory[:8], y=memory[1:], raises=False)
    assert [finding.kind for finding in findings] == ["race"]
    assert DOUBLE.check(4, x=memory[:4], y=memory[4:]) == []


def test_nothing_outside_an_array_is_touched():
    memory = np.ones(6, np.float32)
    DOUBLE.run(64, x=floats(5), y=memory[2:4])
    assert memory.tolist() == [1, 1, 10, 0, 1, 1]
    DOUBLE.run(1, x=floats(), y=floats())


def test_a_tensor_has_its_arrays_shape(launch):
    folder = EXAMPLES / "tensor-convolution"
    image, filters, want = (np.load(folder / f"{it}.npy") for it in ["image", "filters", "result"])
    kernel, got = spirula.load(folder / "convolution.comp"), np.zeros_like(want)
    launch(kernel, (2, 1), image, filters, got)
    np.testing.assert_allclose(got, want, atol=1e-4)
    with pytest.raises(spirula.UsageError, match="3 dimensions"):
        kernel.run(1, image.ravel(), filters, got)
