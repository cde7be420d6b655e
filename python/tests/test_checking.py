"""`check`, profiles, and the fixture."""

import pickle

import numpy as np
import pytest
from kernels import EXAMPLES, mapping

import spirula

REVERSE = """\
#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer X { float x[]; };
shared float tile[64];
void main() {
    uint i = gl_LocalInvocationIndex;
    tile[i] = x[i];
    BARRIER;
    x[i] = tile[63 - i];
}
"""


def reverse(barrier):
    return spirula.loads(REVERSE, name="reverse.comp", defines={"BARRIER": barrier})


def test_a_clean_kernel_has_no_findings_and_leaves_its_results():
    x = np.arange(64, dtype=np.float32)
    assert reverse("barrier()").check(1, x=x) == []
    assert x.tolist() == list(range(63, -1, -1))


def test_an_error_raises_with_both_sides_of_the_race():
    with pytest.raises(spirula.CheckError) as error:
        reverse("").check(1, x=np.ones(64, np.float32))
    for line in ["error[race]", "x[i] = tile[63 - i];", "tile[i] = x[i];", "1 error"]:
        assert line in str(error.value)
    [race] = pickle.loads(pickle.dumps(error.value)).findings
    assert (race.kind, race.severity, race.file, race.line) == ("race", "error", "reverse.comp", 9)
    assert [place.line for place in race.related] == [7]
    assert reverse("").check(1, x=np.ones(64, np.float32), raises=False) == [race]


def test_a_warning_is_returned_unless_it_is_denied():
    kernel, (x, y) = mapping("float", "float", "1 / x[i]"), np.zeros((2, 1), np.float32)
    assert [(it.kind, it.severity) for it in kernel.check(1, x, y)] == [("non-finite", "warning")]
    with pytest.raises(spirula.CheckError):
        kernel.check(1, x, y, deny_warnings=True)


def test_the_fixture_chooses_the_device(spirula_profile):
    kernel = spirula.loads("""#version 450
        #extension GL_KHR_shader_subgroup_basic : require
        layout(local_size_x = 128) in;
        layout(binding = 0) buffer Y { uint y[]; };
        void main() { y[gl_LocalInvocationIndex] = gl_SubgroupSize; }""")
    sizes = {"amd": 64, "adreno": 64, "intel": 16, "mali": 16}
    y = np.zeros(128, np.uint32)
    kernel.run(1, y)
    assert y[0] == spirula_profile.subgroup_size == sizes.get(spirula_profile.name, 32)
    kernel.check(1, y, profile="amd")
    assert y[0] == 64


@pytest.mark.parametrize(
    ("spirula_profile", "size"),
    [("amd", 64), (spirula.Profile("mali"), 16)],
    indirect=["spirula_profile"],
)
def test_a_test_may_choose_its_profiles(spirula_profile, size):
    assert spirula_profile.subgroup_size == size
    assert pickle.loads(pickle.dumps(spirula_profile)) == spirula_profile


def test_a_device_that_lacks_matrices_warns_in_a_run_and_fails_a_check():
    folder = EXAMPLES / "gemm"
    a, b, want = (np.load(folder / f"{name}.npy") for name in "abc")
    kernel, c = spirula.load(folder / "gemm.comp"), np.zeros_like(want)
    with pytest.warns(spirula.SpirulaWarning, match="`apple` profile lacks"):
        kernel.run(2, a=a, b=b, c=c, n=48, k=32, profile="apple")
    np.testing.assert_allclose(c, want, atol=1e-4)
    with pytest.raises(spirula.UnsupportedOnDeviceError):
        kernel.check(2, a=a, b=b, c=c, n=48, k=32, profile=spirula.Profile("apple"))


def test_the_fixture_skips_a_device_that_would_refuse_and_fails_on_a_fault(pytester):
    pytester.makepyfile(f"""
        import numpy as np, spirula

        def test_gemm(spirula_profile):
            a, c = np.ones((16, 16), np.float16), np.zeros((16, 16), np.float32)
            rows = 8 if spirula_profile.name == "amd" else 16
            spirula.load({str(EXAMPLES / "gemm/gemm.comp")!r}).check(1, a, a, c[:rows], 16, 16)
    """)
    chosen = [f"--spirula-profile={name}" for name in ["nvidia", "amd", "apple"]]
    pytester.runpytest_subprocess(*chosen).assert_outcomes(passed=1, failed=1, skipped=1)
    pytester.runpytest_subprocess("--collect-only").stdout.fnmatch_lines(["*7 tests collected*"])
