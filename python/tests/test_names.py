"""Values find their places by name, by number or by position."""

import struct

import numpy as np
import pytest
from kernels import EXAMPLES, shader

import spirula

AFFINE = shader(
    """layout(binding = 0) buffer In { float x[]; };
    layout(set = 1, binding = 3) buffer Out { float data[]; } y;
    layout(push_constant) uniform P { float scale; uvec2 range; bool negate; } p;
    layout(constant_id = 7) const int BIAS = 0;""",
    "if (i >= p.range.x && i < p.range.y) y.data[i] = (p.negate ? -x[i] : x[i]) * p.scale + BIAS;",
)
X = np.array([1, 2, 3], np.float32)
PUSH = {"scale": 0.5, "range": (1, 3), "negate": True}


@pytest.mark.parametrize(
    "call",
    [
        lambda y: AFFINE(3, x=X, y=y, scale=0.5, range=(1, 3), negate=True, BIAS=10),
        lambda y: AFFINE([3, 1], In=X, data=y, push=PUSH, spec={"BIAS": np.int64(10)}),
        lambda y: AFFINE(np.int32(3), X, y, np.float64(0.5), np.array([1, 3]), True, spec={7: 10}),
        lambda y: AFFINE(groups=3, buffers={0: X, (1, 3): y}, push=[0.5, 1, 3, 1], BIAS=10),
        lambda y: AFFINE(3, X, buffers={"y": y}, push=struct.pack("f4x3I", 0.5, 1, 3, 1), BIAS=10),
    ],
    ids=["keywords", "mappings", "positions", "numbers", "bytes"],
)
def test_each_spelling_gives_the_same(call):
    y = np.zeros(3, np.float32)
    call(y)
    assert y.tolist() == [0, 9, 8.5]


def test_each_call_has_its_own_constants():
    y = np.zeros(3, np.float32)
    for bias in [*range(70), 0]:
        AFFINE(3, x=X, y=y, push=PUSH, BIAS=bias, engine="interp")
        assert y[1] == bias - 1


@pytest.mark.parametrize(
    ("change", "phrase"),
    [
        ({"scael": 1}, "did you mean `scale`"),
        ({"scale": ...}, "no value is given for `scale`"),
        ({"y": ...}, "no buffer is bound"),
        ({"x": [1.0, 2.0]}, "a buffer needs an array"),
        ({"x": "x.npy"}, "`x` is a str"),
        ({"scale": b"1234"}, "only for a whole block"),
        ({"BIAS": 1, "spec": {7: 2}}, "given twice"),
        ({"threads": -1}, "must be an integer"),
        ({"profile": "all"}, "one profile"),
        ({"range": 1}, "it takes 2 values, not 1"),
        ({"range": (1, 2, 3)}, "3 is one value too many"),
        ({"range": (-1, 2)}, "-1 is out of range for u32"),
        ({"BIAS": 1.5}, "does not suit"),
        ({"BIAS": X}, "needs one number"),
        ({"push": {"scale": 2}}, "given twice"),
        ({"In": X}, "bound twice"),
        ({"groups": 2.5}, "must be an integer"),
        ({"groups": (1, 1, 1, 1)}, "one to three"),
        ({"subgroup_size": 3}, "power of two"),
        ({"local_size": 4}, "only an OpenCL kernel"),
        ({"engine": "gpu"}, "unknown engine"),
        ({"profile": "nvida"}, "did you mean `nvidia`"),
    ],
)
def test_a_mistake_is_named_and_nothing_runs(change, phrase):
    y = np.zeros(3, np.float32)
    values = {"groups": 3, "x": X, "y": y, **PUSH, **change}
    with pytest.raises(spirula.Error, match=phrase):
        AFFINE.run(**{name: value for name, value in values.items() if value is not ...})
    assert not y.any()


def test_a_uniform_buffer_is_made_from_its_members(launch):
    kernel = shader(
        """layout(binding = 0) uniform U { float a; vec3 b; float c[2]; };
        layout(binding = 1) buffer Y { float y; };""",
        "y = a + 10 * b.z + 100 * c[1];",
    )
    y = np.zeros((), np.float32)
    launch(kernel, 1, a=1, b=(0, 0, 2), c=np.array([0, 3]), y=y)
    assert y == 321


def test_a_list_is_an_array_of_descriptors(launch):
    kernel = shader("layout(binding = 0) buffer B { int v; } parts[2];", "parts[1].v = parts[0].v;")
    parts = [np.array([5], np.int32), np.array([0], np.int32)]
    launch(kernel, 1, parts=parts)
    assert parts[1] == 5


def test_an_array_gives_its_address_to_a_reference(launch):
    kernel = shader(
        """layout(buffer_reference, buffer_reference_align = 4) buffer Ref { float v[]; };
        layout(push_constant) uniform P { Ref x; uint64_t y; };""",
        "Ref(y).v[i] = x.v[i] + 1;",
    )
    y = np.zeros(3, np.float32)
    launch(kernel, 3, x=X, y=y)
    assert y.tolist() == [2, 3, 4]
    with pytest.raises(spirula.UsageError, match="float64.*`x` points to f32"):
        kernel.run(3, x=np.ones(3), y=y)
    with pytest.raises(spirula.UsageError, match="float64.*`y` points to f32"):
        kernel.run(3, x=X, y=np.ones(3))


def test_without_pointers_an_array_gives_its_elements_to_wide_integers():
    kernel = shader(
        "layout(push_constant) uniform P { u64vec2 n; }; layout(binding = 0) buffer Y { uint y; };",
        "y = uint(n.x * n.y);",
    )
    y = np.zeros(1, np.uint32)
    kernel(1, n=np.array([6, 7]), y=y)
    assert y == 42


def test_the_only_array_of_a_uniform_buffer_gets_its_gaps():
    kernel = shader(
        """layout(binding = 0) uniform U { float w[3]; };
        layout(binding = 1) buffer Y { float y[]; };""",
        "y[i] = w[i];",
    )
    y = np.zeros(3, np.float32)
    kernel(3, w=X, y=y)
    assert y.tolist() == [1, 2, 3]


def test_a_constant_keeps_the_sign_of_zero_and_is_not_hidden_by_a_keyword():
    kernel = shader(
        """layout(constant_id = 0) const float threads = 1;
        layout(binding = 0) buffer Y { float y; };""",
        "y = 1 / threads;",
    )
    y = np.zeros(1, np.float32)
    for zero, quotient in [(0.0, np.inf), (-0.0, -np.inf)]:
        kernel(1, y, spec={"threads": zero})
        assert y == quotient
    with pytest.warns(spirula.SpirulaWarning, match="`threads=` is spirula's own"):
        kernel(1, y, threads=2)


def test_an_opencl_kernel_takes_arguments(launch):
    kernel, y = spirula.load(EXAMPLES / "saxpy.spvasm"), np.ones(3, np.float32)
    launch(kernel, 1, X, y, 2, local_size=3)
    launch(kernel, 3, X, a=0.5, y=y, local_size=1)
    assert y.tolist() == [3.5, 6, 8.5]
    for values, phrase in [
        ({"x": X, "y": y, "a": 1}, "local_size="),
        ({"x": X, "y": y, "local_size": 1}, "no value is given for argument 2"),
        ({"x": 1, "y": y, "a": 1, "local_size": 1}, "takes an array"),
        ({"x": np.ones(3), "y": y, "a": 1, "local_size": 1}, "float64"),
    ]:
        with pytest.raises(spirula.UsageError, match=phrase):
            kernel.run(1, **values)
