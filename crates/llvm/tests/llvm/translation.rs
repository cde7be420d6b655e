use spirula_base::ErrorKind::{Invalid, Unsupported, Usage};
use spirula_base::Result;
use spirula_spirv::{Module, Opcode};

use crate::{is_refused, kernel, read};

fn translate(text: &str) -> Result<Module> {
    read(text)?.to_spirv()
}

fn assembly(module: &Module) -> String {
    let mut text = Vec::new();
    module.disassemble(&mut text, Default::default()).unwrap();
    String::from_utf8(text).unwrap()
}

#[test]
fn a_kernel_keeps_what_the_text_says_of_it() {
    let text = r#"
%range = type { [2 x i64] }
define spir_kernel void @k(ptr addrspace(1) %0, ptr byval(%range) %1, half addrspace(3)* %tile)
    !kernel_arg_name !0 !kernel_arg_type !1 !reqd_work_group_size !2 !intel_reqd_sub_group_size !3 {
  ret void
}
!0 = !{!"rows", !"extent", !""}
!1 = !{!"float4*", !"range", !"half*"}
!2 = !{i32 8, i32 2}
!3 = !{i32 16}"#;
    let text = assembly(&translate(text).unwrap());
    for line in [
        "OpEntryPoint Kernel %k \"k\"",
        "OpExecutionMode %k LocalSize 8 2 1",
        "OpExecutionMode %k SubgroupSize 16",
        "OpDecorate %extent FuncParamAttr ByVal",
        "%rows = OpFunctionParameter %_ptr_CrossWorkgroup_v4float",
        "%extent = OpFunctionParameter %_ptr_Function_range",
        "%tile = OpFunctionParameter %_ptr_Workgroup_half",
    ] {
        assert!(text.contains(line), "no {line:?} in\n{text}");
    }
}

#[test]
fn an_instruction_has_its_line_and_that_of_the_authors_own_file() {
    let rest = r#"!llvm.dbg.cu = !{!0}
!0 = distinct !DICompileUnit(file: !1)
!1 = !DIFile(filename: "k.cpp", directory: "")
!2 = !DIFile(filename: "accessor.hpp", directory: "")
!3 = !DILocation(line: 900, column: 1, scope: !DISubprogram(file: !2), inlinedAt: !4)
!4 = !DILocation(line: 12, column: 5, scope: !DISubprogram(file: !1))"#;
    let module =
        translate(&kernel("\n  store i32 %n, ptr addrspace(1) %p, !dbg !3", rest)).unwrap();
    let find = |opcode| module.instructions().find(|it| it.opcode() == opcode).unwrap();
    assert_eq!(find(Opcode::Store).line(), 3);
    assert_eq!(find(Opcode::Line).operand_words()[1..], [12, 5]);
    assert_eq!(find(Opcode::String).string().unwrap().to_string(), "k.cpp");
}

#[test]
fn what_cannot_run_is_named() {
    let rest =
        "declare void @_Z6launchi(i32)\ndeclare i32 @llvm.odd.i32(i32)\n@far = external global i8";
    for (body, phrase) in [
        ("call void @_Z6launchi(i32 1)", "the function `launch` is not supported"),
        ("call i32 @llvm.odd.i32(i32 1)", "the function `llvm.odd.i32`"),
        ("call void asm \"nop\", \"\"()", "inline assembly"),
        ("call addrspace(1) void %p()", "a call through a pointer"),
        ("%a = alloca i8, i32 %n", "whose size is no constant"),
        ("%a = zext i32 %n to i256", "the type `i256`"),
        ("%a = udiv i128 1, 2", "this operation on `i128`"),
        ("%a = load i8, ptr @far", "the external variable `@far`"),
        ("%a = load i8, ptr addrspace(9) null", "address space 9"),
        ("%a = atomicrmw nand ptr addrspace(1) %p, i32 1 monotonic", "`nand`"),
    ] {
        is_refused(translate(&kernel(body, rest)), Unsupported, 2, phrase);
    }
    is_refused(translate(&kernel("", "target triple = \"nvptx64\"")), Unsupported, 5, "`nvptx64`");
    let narrow = kernel("%a = alloca { ptr, i8 }", "target triple = \"spir\"");
    is_refused(translate(&narrow), Unsupported, 2, "with 32-bit pointers");
    assert_eq!(translate("define void @f() { ret void }").unwrap_err().kind(), Usage);
}

#[test]
fn only_what_a_kernel_calls_must_be_known() {
    let rest = "declare void @unknown()\ndefine void @unused() { call void @unknown() ret void }";
    let module = translate(&kernel("", rest)).unwrap();
    assert_eq!(module.instructions().filter(|it| it.opcode() == Opcode::Function).count(), 1);
}

#[test]
fn a_value_must_be_computed_before_it_is_used() {
    let early = kernel("%a = add i32 %b, 1\n  %b = add i32 %n, 1", "");
    is_refused(translate(&early), Invalid, 2, "`%b` is used where it may not have been computed");
    let aside =
        "br i1 true, label %x, label %y\nx: %b = add i32 %n, 1 br label %y\ny: %a = add i32 %b, 1";
    is_refused(translate(&kernel(aside, "")), Invalid, 4, "dominate");
}

#[test]
fn aliases_that_double_at_each_step_reach_a_limit() {
    let (vector, element) = ("<4096 x i64>", "i64 ptrtoint (ptr addrspace(1) @a0 to i64)");
    let wide = format!("i64 extractelement ({vector} splat ({element}), i32 0)");
    let mut rest = format!(
        "@a0 = addrspace(1) global i8 0 @a1 = alias i8, ptr addrspace(1) inttoptr ({wide} to ptr addrspace(1))"
    );
    for level in 1..40 {
        let below = format!("ptr addrspace(1) @a{level}");
        rest += &format!(
            " @a{} = alias i8, ptr addrspace(1) select (i1 true, {below}, {below})",
            level + 1
        );
    }
    let text = kernel("store i8 1, ptr addrspace(1) @a40", &rest);
    is_refused(translate(&text), Unsupported, 5, "words of SPIR-V");
}

#[test]
fn what_spirv_would_lay_out_otherwise_is_not_moved_whole() {
    let rest =
        "@bits = constant <2 x i1> <i1 1, i1 1>\n@zeros = global { i64, i128 } zeroinitializer";
    for body in [
        "%a = load i8, ptr @bits",
        "%a = load { i64, i128 }, ptr @zeros",
        "store [2 x { <8 x i4> }] zeroinitializer, ptr addrspace(1) %p",
    ] {
        is_refused(translate(&kernel(body, rest)), Unsupported, 2, "a whole `");
    }
    translate(&kernel("%a = load i128, ptr @zeros %b = load <2 x i1>, ptr @zeros", rest)).unwrap();
}
