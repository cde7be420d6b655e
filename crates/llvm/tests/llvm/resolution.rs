use spirula_base::ErrorKind::{Invalid, Unsupported, Usage};
use spirula_base::Result;

use crate::{is_refused, kernel, read};

const TARGET: &str = r#"target("spirv.CooperativeMatrixKHR", i32, 3, 8, 16, 2)"#;
const NAMED: &str = "%spirv.CooperativeMatrixKHR._int_3_8_16_2";

/// `TILE` stands for an 8 by 16 matrix of `i32`. What is resolved must read again.
fn resolve(text: &str, size: Option<u32>) -> Result<String> {
    let text = read(&text.replace("TILE", TARGET))?.resolve_matrices(size)?.text;
    assert_eq!(read(&text).unwrap().resolve_matrices(size).unwrap().subgroup_size, None);
    Ok(text)
}

/// The text has these, in this order.
#[track_caller]
fn has(text: &str, parts: &[&str]) {
    parts.iter().fold(text, |rest, part| {
        rest.split_once(part).unwrap_or_else(|| panic!("no {part:?} in its place in\n{text}")).1
    });
}

#[test]
fn a_module_without_matrices_loses_only_its_comments() {
    let text =
        "; top\n@s = constant [3 x i8] c\";\n\n\" ; kept?\n\n; a\n\n\ndeclare void @f( i8* )\n";
    let wanted = "@s = constant [3 x i8] c\";\n\n\"\n\ndeclare void @f( i8* )\n";
    assert_eq!(resolve(text, Some(16)).unwrap(), wanted);
    assert_eq!(resolve("declare/* a */void @f()", None).unwrap(), "declare void @f()\n");
}

#[test]
fn each_spelling_of_a_type_gives_its_slice() {
    for (ty, size, slice) in [
        (TARGET, 16, "<8 x i32>"),
        (TARGET, 32, "<4 x i32>"),
        (r#"target("spirv.CooperativeMatrixKHR", bfloat, 3, 12, 12, 0)"#, 32, "<5 x bfloat>"),
        (r#"target("spirv.JointMatrixINTEL", half, 16, 8, 3, 3)"#, 16, "<8 x half>"),
        ("%spirv.JointMatrixINTEL._char_32_16_2_3_1 addrspace(4)*", 16, "<32 x i8>"),
        ("%spirv.JointMatrixINTEL._tf32_8_8_0_3_0.7*", 8, "<8 x float>"),
        ("%intel.joint_matrix_acc_1x4_f32_t*", 16, "<1 x float>"),
    ] {
        let name = ty.split([' ', '*']).next().filter(|it| it.starts_with('%'));
        let definition = name.map_or(String::new(), |name| format!("{name} = type opaque\n"));
        let text = format!("{definition}%s = type {{ i8, [2 x {ty}] }}");
        assert_eq!(
            resolve(&text, Some(size)).unwrap(),
            format!("%s = type {{ i8, [2 x {slice}] }}\n")
        );
    }
}

#[test]
fn typed_pointers_stay_typed_and_lose_what_only_pointers_have() {
    let text = "NAMED = type opaque
@all = global { NAMED* } { NAMED* null }
define nonnull NAMED* @f(NAMED* noundef align 8 %m, NAMED** %p, i8 addrspace(1)* %bytes) {
  %a = load NAMED*, NAMED** %p, !nonnull !0, !kept !0
  %b = call NAMED* @__spirv_JointMatrixLoadINTEL(i8 addrspace(1)* %bytes, i32 16, i32 1, i32 3, i32 0), !dbg !0
  %c = select i1 true, NAMED* %m, NAMED* null
  ret NAMED* %c
}
declare NAMED* @__spirv_JointMatrixLoadINTEL(i8 addrspace(1)*, i32, i32, i32, i32)
!0 = !{}";
    let text = resolve(&text.replace("NAMED", NAMED), Some(16)).unwrap();
    has(
        &text,
        &[
            "@all = global { <8 x i32> } { <8 x i32> zeroinitializer }\n",
            "define <8 x i32> @f(<8 x i32> noundef %m, <8 x i32>* %p, i8 addrspace(1)* %bytes) {\n",
            "%a = load <8 x i32>, <8 x i32>* %p, align 8, !kept !0\n",
            "= bitcast i8 addrspace(1)* %bytes to i32 addrspace(1)*, !dbg !0\n",
            "%b = call spir_func <8 x i32> @slice.load.8x16.i32.columns.p1(i32 addrspace(1)* %slice.1, i64 16), !dbg !0\n",
            "%c = select i1 true, <8 x i32> %m, <8 x i32> zeroinitializer\n",
        ],
    );
    assert!(!text.contains("Matrix") && !text.contains(" ptr "), "{text}");
}

#[test]
fn lengths_and_elements_need_no_call() {
    let body = "%v = alloca TILE, align 16
  %slice.1 = load TILE, ptr %v, align 1
  %length = call i64 @__spirv_CooperativeMatrixLengthKHR(TILE %slice.1)
  call i64 @__spirv_CooperativeMatrixLengthKHR(TILE %slice.1)
  %2 = sub i64 %length, %1
  %at = call ptr @__spirv_AccessChain(ptr %v, i64 %2)
  %x = load float, ptr %at
  store i32 %n, ptr %at";
    let rest = "declare i64 @__spirv_CooperativeMatrixLengthKHR(TILE)\ndeclare ptr @__spirv_AccessChain(ptr, i64)";
    let text = resolve(&kernel(body, rest), Some(16)).unwrap();
    has(
        &text,
        &[
            "%slice.1 = load <8 x i32>, ptr %v, align 16\n  %1 = bitcast i64 8 to i64\n  %2 = sub i64 8, 8\n",
            "%slice2.1 = load <8 x i32>, ptr %v, align 16\n",
            "= extractelement <8 x i32> %slice2.1, i64 %2\n  %x = bitcast i32 ",
            ", i32 %n, i64 %2\n  store <8 x i32> ",
            ", ptr %v, align 16\n",
        ],
    );
    assert!(!text.contains("call") && !text.contains("declare"), "{text}");
}

#[test]
fn offsets_and_sizes_in_bytes_are_measured_again() {
    let body = "%a = alloca [4 x { TILE }], align 8
  %s = alloca { i32, TILE, [3 x i16] }, align 8
  call void @llvm.lifetime.start.p0(i64 32, ptr %a)
  %third = getelementptr inbounds i8, ptr %a, i64 16
  %second = getelementptr i8, ptr %third, i64 -8
  %tail = getelementptr i8, ptr %s, i64 18
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr %third, i64 16, i1 false)
  %plain = getelementptr i8, ptr addrspace(1) %p, i64 16";
    has(
        &resolve(&kernel(body, ""), Some(16)).unwrap(),
        &[
            "start.p0(i64 128, ptr %a)",
            "%third = getelementptr i8, ptr %a, i64 64\n",
            "%second = getelementptr i8, ptr %third, i64 -32\n",
            "%tail = getelementptr i8, ptr %s, i64 66\n",
            "ptr %third, i64 64, i1 false)",
            "%plain = getelementptr i8, ptr addrspace(1) %p, i64 16\n",
        ],
    );
}

#[test]
fn the_size_is_the_kernels_own_or_is_written_down() {
    let free = kernel("%v = alloca TILE\n  store TILE poison, ptr %v", "!0 = !{i32 8}");
    let bound = free.replace(") {", ") !intel_reqd_sub_group_size !0 {");
    let mode = "!spirv.ExecutionMode = !{!1}\n!1 = !{ptr @k, i32 35, i32 32}\n";
    has(&resolve(&free, None).unwrap(), &["alloca <4 x i32>", mode]);
    for size in [None, Some(8)] {
        let text = resolve(&bound, size).unwrap();
        assert!(text.contains("alloca <16 x i32>") && !text.contains("ExecutionMode"), "{text}");
    }
    has(&resolve(&free.replace("!0", "!4294967295"), None).unwrap(), &["!0 = !{ptr @k, i32 35"]);
    is_refused(resolve(&bound, Some(16)), Usage, 1, "requires sub-groups of 8, and not 16");
    assert_eq!(resolve(&free, Some(12)).unwrap_err().kind(), Usage);
}

#[test]
fn what_cannot_be_resolved_is_named() {
    let rest = "declare TILE @__spirv_CooperativeMatrixMulAddKHR(TILE, TILE, TILE)
declare TILE @__spirv_CooperativeMatrixLoadKHR(ptr addrspace(1), i32)
declare TILE @__spirv_CooperativeMatrixApplyFunctionINTEL(ptr addrspace(1), TILE)
declare TILE @__spirv_CooperativeMatrixReduceNV(TILE, i32)";
    let with =
        |numbers: &str| format!("%v = alloca {}", TARGET.replace("i32, 3, 8, 16, 2", numbers));
    for (body, kind, phrase) in [
        (&*with("i32, 2, 8, 16, 2"), Unsupported, "Workgroup scope"),
        (&with("i32, 9, 8, 16, 2"), Invalid, "9 is not a scope"),
        (&with("i32, 3, 8, 16, 3"), Invalid, "3 is not a use"),
        (&with("i32, 3, 0, 16, 2"), Invalid, "needs rows and columns"),
        (&with("i4, 3, 8, 16, 2"), Unsupported, "component type"),
        (&with("i32, 3, 4096, 4096, 2"), Unsupported, "4096 elements in a slice"),
        (
            "call TILE @__spirv_CooperativeMatrixMulAddKHR(TILE undef, TILE undef, TILE undef)",
            Invalid,
            "8x16 times 8x16",
        ),
        (
            "call TILE @__spirv_CooperativeMatrixLoadKHR(ptr addrspace(1) %p, i32 4202)",
            Unsupported,
            "layout 4202",
        ),
        (
            "call TILE @__spirv_CooperativeMatrixApplyFunctionINTEL(ptr addrspace(1) %p, TILE undef)",
            Unsupported,
            "ApplyFunction",
        ),
        (
            "call TILE @__spirv_CooperativeMatrixReduceNV(TILE undef, i32 1)",
            Unsupported,
            "ReduceNV",
        ),
        ("%v = alloca TILE %w = load i64, ptr %v", Unsupported, "as a matrix and as another type"),
        ("%v = alloca i64 %w = load TILE, ptr %v", Unsupported, "as a matrix and as another type"),
        (
            "%q = getelementptr i8, ptr addrspace(1) %p, i64 8 load TILE, ptr addrspace(1) %q",
            Unsupported,
            "offset in bytes",
        ),
    ] {
        is_refused(resolve(&kernel(body, rest), Some(16)), kind, 2, phrase);
    }
}
