//! The `limit` findings of kernels against profiles.

use spirula_glsl::{Options, Target};
use spirula_info::Fit;
use spirula_ir::Descriptor;
use spirula_runtime::{Address, Dispatch, Finding, Kernel, Memory, Profile, View};

const EXTENSIONS: &str = "EXT_shader_explicit_arithmetic_types EXT_shader_atomic_float \
    KHR_cooperative_matrix KHR_memory_scope_semantics KHR_shader_subgroup_arithmetic";

/// A device with the least that Vulkan asks for.
const TINY: &str = "format = 1\nname = 'tiny'\nsubgroup_size = 8\n[limits]
    maxComputeWorkGroupSize = [128, 128, 64]\nmaxComputeWorkGroupInvocations = 128
    maxComputeWorkGroupCount = [65535, 65535, 65535]\nmaxComputeWorkgroupSubgroups = 12
    maxComputeSharedMemorySize = 16384\nmaxPushConstantsSize = 128
    maxStorageBufferRange = 1024\nmaxUniformBufferRange = 512
    minStorageBufferOffsetAlignment = 64\nminUniformBufferOffsetAlignment = 256
    maxBoundDescriptorSets = 4\nmaxPerStageDescriptorStorageBuffers = 4
    maxPerStageDescriptorUniformBuffers = 2\nmaxPerStageResources = 5";

/// The first line of `text` is line 1. Binding 0 is `f`, a view of 2,048 bytes.
fn fit(profile: &Profile, text: &str, groups: u32, (offset, range): (u64, Option<u64>)) -> Fit {
    let extensions = EXTENSIONS.split(' ').map(|name| format!("#extension GL_{name} : require\n"));
    let header = format!("#version 460\n{}", extensions.collect::<String>());
    let text =
        format!("{header}#define BUFFER layout(binding = 0) buffer F {{ float f[]; }};\n{text}");
    let options = Options { target: Target::vulkan(3), debug_lines: true, ..Options::default() };
    let module = spirula_glsl::compile("k.comp", text.as_bytes(), &options).unwrap().module;
    let (mut bytes, descriptor) = ([0; 2048], Descriptor { set: 0, binding: 0 });
    let dispatch = Dispatch {
        groups: [1, groups, 1],
        buffers: vec![(Address::new(1 << 32).unwrap(), Memory::new(&mut bytes).unwrap())],
        views: vec![View { descriptor, element: 0, buffer: 0, offset, range }],
        ..Dispatch::default()
    };
    let kernel = Kernel { module, spirv: None };
    Fit::of(&kernel, &profile.choices(), &dispatch, profile).unwrap()
}

/// Each finding's line in the text that `fit` was given, or 0, and what it says.
fn lines(findings: &[Finding]) -> Vec<String> {
    let line = |finding: &Finding| finding.place.as_ref().unwrap().line.map_or(0, |line| line - 7);
    findings
        .iter()
        .map(|it| format!("{}: {}; {}", line(it), it.message, it.notes.join("; ")))
        .collect()
}

#[track_caller]
fn assert_one(findings: &[Finding], start: &str, rest: &str) {
    let lines = lines(findings);
    assert!(
        matches!(&lines[..], [only] if only.starts_with(start) && only.contains(rest)),
        "{lines:?}"
    );
}

#[test]
fn each_limit_of_a_kernel_allows_its_value_and_no_more() {
    let tiny = Profile::parse("tiny.toml", TINY).unwrap();
    let size = "BUFFER\nlayout(local_size_z = N) in;\nvoid main() { f[0] = 1; }";
    let with = |declaration, value| {
        format!(
            "BUFFER layout(local_size_x = 8) in;\n{declaration}\nvoid main() {{ f[0] = {value}; }}"
        )
    };
    let arrays = "layout(binding = 1) buffer B { float v; } b[N]; layout(binding = 2) uniform U { float v; } u[2];";
    for (text, most, start, limit) in [
        (size.into(), 64, "2: 65 invocations along z", "maxComputeWorkGroupSize"),
        (size.replace("_z", "_x"), 96, "2: 13 subgroups", "maxComputeWorkgroupSubgroups"),
        (
            with("shared float tile[N];", "tile[0]"),
            4096,
            "2: 16388 bytes of shared",
            "allows 16384",
        ),
        (
            with("layout(push_constant) uniform P { float p[N]; };", "p[0]"),
            32,
            "2: 132 bytes of push",
            "allows 128",
        ),
        (
            with("layout(set = N, binding = 1) buffer B { float v; };", "v"),
            3,
            "2: 5 descriptor sets",
            "allows 4",
        ),
        (
            with("layout(binding = 1) buffer B { float v; } b[N];", "b[0].v"),
            3,
            "2: 5 storage buffers",
            "allows 4",
        ),
        (
            with("layout(binding = 1) uniform U { float v; } u[N];", "u[0].v"),
            2,
            "2: 3 uniform buffers",
            "allows 2",
        ),
        (with(arrays, "b[0].v + u[0].v"), 2, "2: 6 descriptors", "maxPerStageResources"),
    ] {
        let exceeded =
            |n: u32| fit(&tiny, &text.replace('N', &n.to_string()), 1, (0, Some(4))).exceeded;
        assert_eq!(exceeded(most), [], "{text}");
        assert_one(&exceeded(most + 1), start, limit);
    }
    let huge = fit(
        Profile::everything(),
        &size.replace("_z = N", "_x = 64, local_size_y = 32"),
        1,
        (0, None),
    );
    assert_one(&huge.exceeded, "2: 2048 invocations in a workgroup", "allows 1024");
}

#[test]
fn a_dispatch_is_held_to_counts_ranges_and_alignments() {
    let tiny = Profile::parse("tiny.toml", TINY).unwrap();
    let storage = "layout(local_size_x = 8) in;\nBUFFER\nvoid main() { f[0] = 1; }";
    let uniform =
        storage.replace("BUFFER", "layout(binding = 0) uniform U { float u; }; shared float f[1];");
    let uniform = uniform.replace("= 1;", "= u;");
    assert_eq!(fit(&tiny, storage, 65535, (1024, None)).exceeded, []);
    assert_eq!(fit(&tiny, &uniform, 1, (256, Some(512))).exceeded, []);
    for (text, groups, view, start, limit) in [
        (storage, 65536, (1024, None), "0: 65536 workgroups along y", "maxComputeWorkGroupCount"),
        (storage, 1, (960, None), "2: 1088 bytes at binding 0", "maxStorageBufferRange"),
        (storage, 1, (32, Some(4)), "2: binding 0 starts at offset 32", "a multiple of 64"),
        (&uniform, 1, (0, Some(516)), "2: 516 bytes at binding 0", "maxUniformBufferRange"),
        (&uniform, 1, (64, Some(4)), "2: binding 0 starts at offset 64", "a multiple of 256"),
    ] {
        assert_one(&fit(&tiny, text, groups, view).exceeded, start, limit);
    }
}

fn lacking(name: &str, size: u32, body: &str) -> Vec<Finding> {
    let text =
        format!("BUFFER layout(local_size_x = {size}) in; void main() {{ f[1] = 2;\n{body}\n}}");
    fit(Profile::named(name).unwrap(), &text, 1, (0, None)).lacking
}

#[test]
fn a_missing_feature_is_named_where_it_is_first_used() {
    let (double, atomic) = ("f[0] = float(double(f[1]) / 3);", "atomicAdd(f[0], 1.0);");
    for name in ["default", "nvidia", "amd"] {
        assert_eq!(lacking(name, 64, &format!("{double} {atomic}")), []);
    }
    assert_one(
        &lacking("apple", 64, double),
        "2: the kernel needs shaderFloat64",
        "declares Float64",
    );
    assert_one(
        &lacking("mali", 64, atomic),
        "2: the kernel needs VK_EXT_shader_atomic_float",
        "`mali`",
    );
    assert_one(
        &lacking("adreno", 64, atomic),
        "2: the kernel needs shaderBufferFloat32AtomicAdd",
        "",
    );
}

#[test]
fn a_multiply_add_must_be_one_that_the_device_lists() {
    let product = |scope: &str, [m, n, k]: [u32; 3]| {
        let matrix = |ty, rows, columns, usage| {
            format!("coopmat<{ty}, gl_Scope{scope}, {rows}, {columns}, gl_MatrixUse{usage}>(f[0])")
        };
        let (a, b) = (matrix("float16_t", m, k, "A"), matrix("float16_t", k, n, "B"));
        format!(
            "coopMatStore(coopMatMulAdd({a}, {b}, {}), f, 0, {n}, 0);",
            matrix("float", m, n, "Accumulator")
        )
    };
    let square = product("Subgroup", [16; 3]);
    for (name, size, body) in [
        ("default", 64, &product("Subgroup", [3, 5, 7])),
        ("amd", 64, &square),
        ("mali", 16, &product("Subgroup", [16, 32, 32])),
        ("nvidia", 32, &product("Subgroup", [32, 48, 16])),
        ("nvidia", 128, &product("Workgroup", [64, 16, 32])),
    ] {
        assert_eq!(lacking(name, size, body), [], "{name}");
    }
    let start = "2: the kernel needs 16x16x16 multiply-adds of f16 x f16 + f32 = f32";
    assert_one(&lacking("intel", 64, &square), start, "for these types it has 8x16x16");
    assert_one(&lacking("adreno", 64, &square), start, "it has no shape for these types");
    assert_one(&lacking("apple", 64, &square), "2: the kernel needs VK_KHR_cooperative_matrix", "");
    let workgroup = product("Workgroup", [64, 16, 32]);
    assert_one(&lacking("nvidia", 256, &workgroup), "2:", "multiples of 32x32x16 up to 1024");

    let store = "coopMatStore(coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator>(f[0]), f, 0, 16, 0);";
    assert_eq!(lacking("mali", 64, store), []);
    assert_one(
        &lacking("intel", 64, store),
        "2: the kernel needs 16x16 accumulator matrices of f32",
        "",
    );
    let text = format!("BUFFER layout(local_size_x = 32) in;\nvoid main() {{ {store} }}");
    let partial = fit(Profile::named("amd").unwrap(), &text, 1, (0, None)).lacking;
    assert_one(
        &partial,
        "2: a matrix needs whole subgroups",
        "32 invocations along x do not fill those of 64",
    );
}
