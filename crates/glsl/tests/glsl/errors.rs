//! What is refused, where, and in which words.

use spirula_base::ErrorKind;
use spirula_glsl::{Options, Target};

use super::{compile, enable, options, refusal};

/// Each line of `cases` is code, `=>`, and a part of the report. `«` and `»` mark what is underlined.
#[track_caller]
fn check(wrap: impl Fn(&str) -> String, cases: &str) {
    let wrong = cases.trim().lines().filter_map(|case| {
        let (marked, wanted) = case.trim().split_once(" => ").unwrap();
        let marked = marked.replace('¶', "\n");
        let Err(error) = compile(&wrap(&marked.replace(['«', '»'], ""))) else {
            return Some(format!("{case}\ncompiles"));
        };
        let place = error.place().unwrap();
        let excerpt =
            place.excerpt.as_ref().unwrap().chars().skip(place.column.unwrap() as usize - 1);
        let underlined: String = excerpt.take(place.width.unwrap() as usize).collect();
        let is_right = marked.contains(&format!("«{underlined}»")) && error.all().count() == 1;
        (!is_right || !error.render(false).contains(wanted)).then(|| format!("{case}\n{error:?}"))
    });
    let wrong: Vec<_> = wrong.collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}

fn at_top(code: &str) -> String {
    format!("{code}\nvoid main() {{}}")
}

fn in_main(code: &str) -> String {
    format!(
        "layout(binding = 0) readonly buffer B {{ float data[]; }};
        struct S {{ int count; }}; void set(out int n) {{}}
        void main() {{ int i; float f; vec3 v; S s; const int k = 1;\n{code}\n}}"
    )
}

#[test]
fn spirv_that_is_spelt_out_has_the_operands_of_the_grammar() {
    check(
        |code| at_top(&format!("#extension GL_EXT_spirv_intrinsics : require\n{code}")),
        "
        «spirv_decorate(0, 5)» float x; => OpDecorate has 1 word too many
        «spirv_decorate_string(5635)» float x; => lacks its operand `Semantic`
        «spirv_execution_mode(4459)»; => lacks its operand `Target Width`
        ",
    );
}

#[test]
fn directives() {
    check(
        at_top,
        "
        «#inclde» \"a\" => did you mean `include`?
        #include «\"gone.glsl\"» => cannot find the included file gone.glsl
        «#error» no  way => #error no way
        «#if» 1 => has no `#endif`
        «#else» => has no `#if`
        #if 1 «/» 0¶#endif => divides by zero
        #define A 1¶#define «A» 2 => put `#undef A`
        #define F(a, b) a¶«F»(1) => takes 2 arguments, not 1
        #extension «GL_EXT_bfloat17» : require => extension not supported: GL_EXT_bfloat17
        #define «GL_MINE» 1 => is reserved
        «#version» 450 => must come once
        «/*» open => never ends",
    );
}

#[test]
fn syntax() {
    check(
        in_main,
        "
        i = «1»¶f = 2.0; => expected `;` after `1`
        i = (1 + «;» => expected an expression, found `;`
        f = («float»)i; => write `float(value)`
        f = «1f»; => write `1.0`
        i = «09»; => octal
        i = «4294967296»; => does not fit in 32 bits
        int «buffer»; => a keyword cannot be a name
        «half» h; => reserved word
        i = 1 «−» 2; => U+2212
        for (i = 0; i < 4 «i»++) { f = 1.0; } => expected `;`",
    );
}

#[test]
fn expressions() {
    check(
        in_main,
        "
        i = «f»; => convert it with `int(...)`
        f = «dta»[0]; => did you mean `data`?
        f = «sqr»(f); => did you mean `sqrt`?
        i = s.«cont»; => did you mean `count`?
        f = v.«w»; => `vec3` has no member `w`
        f = v[«3»]; => the index 3 is outside `vec3`
        v «+» vec2(1); => `+` does not work on `vec3` and `vec2`
        f «%» 2.0; => use `mod`
        if («i») {} => expected `bool`, found `int`
        «data[0]» = f; => it is `readonly`
        «k»++; => cannot be written
        «v.xx» = vec2(1); => repeats a component
        set(«1»); => cannot be written
        set(«s»); => the function writes this argument
        «set»(i, i); => takes 1 argument, not 2
        «max»(v, s); => no overload of `max` takes `(vec3, S)`
        «vec3(1, 2)»; => has 3 components, but this gives 2
        vec2(1, 2, «3»); => one too many
        atomicAdd(«i», 1); => only on a buffer or on shared memory
        float a[«i»]; a[0] = f; => must be a constant expression
        float a[«-1»]; => negative
        int «i»; => declared twice
        «break;» => inside a loop
        return «1»; => cannot return a value
        switch (i) { case 1: «case 1:» break; } => has this label already",
    );
}

#[test]
fn declarations() {
    check(at_top, "
        buffer «B» { int x; }; => add `layout(binding = N)`
        uniform float «x»; => must be in a block
        layout(«bindng» = 0) buffer B { int x; }; => did you mean `binding`?
        layout(binding = 0) buffer B { vec4 a; layout(offset = 8) int «b»; }; => overlaps `a`
        layout(binding = 0) buffer B { layout(offset = 2) int «a»; }; => multiple of 4
        layout(local_size_x = «0») in; => at least 1
        struct S { struct «T» { int a; } t; }; => define it before
        layout(binding = 0) buffer B { int x; }; layout(binding = 1) buffer «B» { int y; }; => two blocks
        coherent int «x»; => memory qualifiers are for
        layout(local_size_x = «2048») in; => more than 1024
        shared int x = «1»; => can only start as zero
        const int «x»; => needs an initializer
        int g; const int «x» = g; => needs a constant expression
        int «f»() {} => has no `return`
        void f() {} void «f»() {} => defined twice
        int f(); float «f»(); => only in its result
        int f(); int x = «f()»; => `f` is never defined
        void f(int a, float b) {} void f(float a, int b) {} void g() { «f»(1, 1); } => two overloads");
}

#[test]
fn a_missing_extension_is_named() {
    check(
        in_main,
        "
        «float16_t» h; => #extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
        f = «1.0hf»; => GL_EXT_shader_explicit_arithmetic_types_float16
        f = «subgroupAdd»(f); => GL_KHR_shader_subgroup_arithmetic
        «gl_SubgroupID»; => GL_KHR_shader_subgroup_basic
        «coopmat»<float, 3, 16, 16, 0> m; => GL_KHR_cooperative_matrix
        «vector»<float, 5> five; => GL_EXT_long_vector
        «[»[unroll]] for (;;) {} => GL_EXT_control_flow_attributes
        «debugPrintfEXT»(\"x\"); => GL_EXT_debug_printf
        int a[2] = «{}»; => GL_EXT_null_initializer",
    );
    check(
        |code| enable("EXT_shader_16bit_storage") + &at_top(code),
        "
        float16_t h; float f = h «*» h; => arithmetic on `float16_t` needs",
    );
}

#[test]
fn memory_semantics() {
    let start = enable("KHR_memory_scope_semantics EXT_split_barrier") + "shared int n;";
    check(
        |code| format!("{start}{}", in_main(code)),
        "
        atomicLoad(n, 2, 256, «gl_SemanticsRelease»); => only an acquire
        atomicStore(n, 0, 2, 256, «gl_SemanticsAcquireRelease»); => only a release
        atomicCompSwap(n, 0, 1, 2, 0, 0, 256, «gl_SemanticsAcquire»); => only if a successful one
        controlBarrierArrive(2, 2, 256, «gl_SemanticsAcquireRelease»); => only a release
        controlBarrierWait(2, 2, 256, «gl_SemanticsRelease»); => only an acquire
        controlBarrier(2, 2, 256, «gl_SemanticsVolatile»); => only an atomic",
    );
}

#[test]
fn machine_learning_types() {
    let extensions = enable("KHR_cooperative_matrix EXT_bfloat16 EXT_float_e2m1 ARM_tensors");
    let types = "#define M(rows, use) coopmat<float, gl_ScopeSubgroup, rows, 16, gl_MatrixUse##use>\n\
        layout(binding = 1) uniform tensorARM<int, 2> t;\n";
    check(|code| format!("{extensions}{types}{}", in_main(code)), "
        bfloat16_t b; b «+» b; => convert to `float` first
        floate2m1_t(«f»); => only a constant
        M(16, A) a; a «+» 1.0; => does not work on
        M(16, A) a; M(16, Accumulator) c; coopMatMulAdd(a, «a», c); => gl_MatrixUseB
        M(8, A) a; M(16, B) b; M(16, Accumulator) c; «coopMatMulAdd(a, b, c)»; => A is `coopmat<float, 3, 8, 16, 0>`
        M(16, A) a; coopMatStore(a, «data», 0, 16, 0); => `readonly`
        tensorSizeARM(t, «2»); => no dimension 2
        tensorReadARM(t, «uint[](0)», i); => expected `uint[2]`");
}

#[test]
fn writeonly_memory_can_be_updated_but_not_read() {
    let shader = |code| {
        format!("layout(binding = 0) writeonly buffer B {{ int x; }}; void main() {{ {code} }}")
    };
    assert!(compile(&shader("x |= 1; x++;")).unwrap().warnings.is_empty());
    assert_eq!(compile(&shader("x = abs(x);")).unwrap().warnings.len(), 1);
    assert!(refusal(&shader("int y = x;")).message().contains("`writeonly`"));
}

#[test]
fn the_vulkan_memory_model_warns_of_an_old_target() {
    let source = b"#version 460\n#pragma use_vulkan_memory_model\nvoid main() {}";
    let warnings = |minor| {
        let options = Options { target: Target::vulkan(minor), ..options(&[]) };
        spirula_glsl::compile("k.comp", source, &options).unwrap().warnings
    };
    assert!(warnings(0)[0].render(false).contains("--target-env=vulkan1.1"));
    assert!(warnings(1).is_empty());
}

#[test]
fn graphics_is_not_supported() {
    for text in [
        "layout(binding = 0) uniform sampler2D s;",
        "layout(binding = 0, rgba8) uniform image2D i;",
        "in vec4 color;",
        "layout(location = 0) out vec4 color;",
        "void f() { dFdx(1.0); }",
        "#extension GL_EXT_ray_query : require",
        "#pragma shader_stage(vertex)",
    ] {
        let error = refusal(&at_top(text));
        assert!(
            error.kind() == ErrorKind::Unsupported && error.message().contains("not supported"),
            "{error:?}"
        );
    }
}

#[test]
fn a_run_finds_several_errors_and_none_twice() {
    let lines =
        |text| refusal(text).all().map(|it| it.place().unwrap().line.unwrap()).collect::<Vec<_>>();
    assert_eq!(
        lines("Gone g;\nvoid main() {\ng.x = g.y;\nif (1) {\nint i = 0.5;\ni++; } }"),
        [2, 5, 6]
    );
    assert_eq!(
        lines("void f() { int = 1;\nif (+) { f(); }\nf(); }\nstruct S { int; 3 } s;\nint x y;"),
        [2, 3, 5, 6]
    );
}

#[test]
fn a_report_shows_the_macros_and_the_includes() {
    let files = [(
        "a.glsl",
        "#define INNER(x) x.oops\n#define OUTER(x) INNER(x)\nint y = OUTER(ivec2(1));",
    )];
    let error =
        spirula_glsl::compile("k.comp", b"#version 460\n#include \"a.glsl\"", &options(&files))
            .unwrap_err();
    let report = error.render(false);
    let headings: Vec<_> =
        report.lines().filter(|line| !line.contains('|')).map(str::trim).collect();
    assert_eq!(
        headings,
        [
            "error: `ivec2` has no member `oops`",
            "--> a.glsl:3:9",
            "note: in the macro `OUTER`",
            "--> a.glsl:2:18",
            "note: in the macro `INNER`",
            "--> a.glsl:1:20",
            "note: a.glsl is included here",
            "--> k.comp:2:10",
        ]
    );
}

#[test]
fn versions_and_targets_have_their_rules() {
    let old = Options { target: Target::vulkan(0), ..options(&[]) };
    let subgroups = format!(
        "#version 460\n{}void main() {{ subgroupElect(); }}",
        enable("KHR_shader_subgroup_basic")
    );
    for (text, wanted) in [
        ("void main() {}", "must start with `#version`"),
        ("#version 330\nvoid main() {}", "`#version 330` is not supported"),
        ("#version 460", "no `void main()`"),
        ("#version 460\nvoid f() { f(); }\nvoid main() { f(); }", "itself"),
        ("#version 310 es\nvoid main() { 1 + 1.0; }", "no implicit conversions"),
        (&subgroups, "--target-env=vulkan1.1"),
    ] {
        let error = spirula_glsl::compile("k.comp", text.as_bytes(), &old).unwrap_err();
        assert!(error.to_string().contains(wanted), "{error:?}");
    }
}
