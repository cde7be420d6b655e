use spirula_base::ErrorKind;
use spirula_ir::{CellBit, limits};

use super::*;

const SMALLEST: &str = "format = 1\nname = 'mine'\nsubgroup_size = 8\n";

#[test]
fn each_built_in_profile_is_well_formed_and_says_where_its_facts_are_from() {
    for ((name, text), profile) in BUILT_IN.into_iter().zip(Profile::built_in()) {
        assert_eq!(&Profile::parse(name, text).unwrap(), profile);
        assert_eq!(profile.name, name);
        assert!(profile.sources.iter().any(|source| source.from.is_some()), "{name}");
        let renamed = Profile { name: "a \"copy\"".into(), ..profile.clone() };
        assert_eq!(Profile::parse(name, &renamed.to_toml()).unwrap(), renamed);
    }
}

#[test]
fn the_default_has_the_limits_of_the_engines() {
    let Profile { limits: own, subgroup_size, .. } = Profile::everything();
    let own = [
        own.max_compute_work_group_invocations,
        own.max_compute_shared_memory_size,
        own.max_push_constants_size,
    ];
    let engines = [limits::INVOCATIONS, limits::SHARED_BYTES, limits::PUSH_BYTES];
    assert_eq!(own, engines.map(|limit| Some(limit.most as u32)));
    assert_eq!(*subgroup_size, spirula_ir::Program::DEFAULT_SUBGROUP_SIZE);
}

/// Users have files like this one, so it must never be changed to make this pass.
#[test]
fn a_file_of_format_1_with_every_key_and_name_opens() {
    let profile = Profile::parse("old.toml", include_str!("format-1.toml")).unwrap();
    assert_eq!((profile.vendor_id, profile.vulkan), (0x1234, VulkanVersion(2)));
    assert_eq!(profile.limits.max_compute_work_group_count, Some([7, 8, 9]));
    assert_eq!(profile.matrices.as_ref().unwrap()[0].shapes, [Shape([16, 8, 4])]);
    assert_eq!(profile.choices().assignment[0].lane, [CellBit::Column(1), CellBit::Row(0)]);
}

#[test]
fn what_is_left_out_restricts_nothing() {
    let profile = Profile::parse("p.toml", SMALLEST).unwrap();
    assert!(profile.has_feature("shaderFloat64") && profile.has_extension("VK_ARM_tensors"));
    assert_eq!((profile.limits, profile.matrices), (Limits::default(), None));
}

#[test]
fn a_mistake_has_its_place_and_a_suggestion() {
    let matrix = "[[matrix]]\nshapes = ['8x8x8']\ntypes = ['f16 f16 f32 f32']\n";
    for (rest, expected) in [
        ("vendor = 1", "p.toml:4:1: unknown key `vendor`; did you mean `vendor_id`?"),
        ("[limits]\nmaxSharedMemorySize = 1", "did you mean `maxComputeSharedMemorySize`?"),
        ("features = ['shaderFlaot16']", "4:14: unknown feature `shaderFlaot16`"),
        ("extensions = ['VK_KHR_coop_matrix']", "did you mean `VK_KHR_cooperative_matrix`?"),
        ("device_type = 'discreet'", "did you mean `discrete`?"),
        ("vulkan = '2'", "4:10: `vulkan` must be a version"),
        ("subgroup_sizes = [16]", "4:1: `subgroup_sizes` must be powers of two, and include 8"),
        ("[limits]\nminStorageBufferOffsetAlignment = 0", "5:1: `minStorageBuffer"),
        ("[limits]\nmaxPushConstantsSize = -1", "5:24: invalid value"),
        (&matrix.replace("8x8x8", "8x0x8"), "5:10: a shape is M, N and K"),
        (&matrix.replace("f32 f32", "f32"), "types are those of A, B, C and the result"),
        (&matrix.replace("f32 f32", "f32 fp32"), "unknown type `fp32`; did you mean `f32`?"),
        ("[[assignment]]\nuses = ['A']\nlane = 'c0 x1'", "6:8: a bit is r0 to r31"),
        ("[[assignment]]\nuses = ['A']\nlane = 'c0 c0'", "the bit c0 is given twice"),
        ("[[assignment]]\nuses = ['A']", "missing key `lane`"),
    ] {
        let error = Profile::parse("p.toml", &format!("{SMALLEST}{rest}")).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Usage);
        assert!(error.to_string().contains(expected), "{error}");
    }
}

#[test]
fn the_format_is_read_before_any_other_key() {
    let error = Profile::parse("p.toml", "novelty = 1\nformat = 2").unwrap_err();
    assert!(error.to_string().starts_with("p.toml:2:1: profiles of format 2 are not supported"));
    let error = Profile::parse("job.toml", "kernel = 'k.comp'").unwrap_err();
    assert_eq!(error.message(), "this is no device profile: it has no `format`");
}
