//! Runs the kernels in `kernels`, whose every `CHECK` states a value from the specification.

use spirula_glsl::{Options, Target};
use spirula_interp::Interpreter;
use spirula_ir::{Descriptor, Module, SpecValue, Specialization};
use spirula_runtime::{Address, Buffer, Control, Dispatch, Engine, Kernel, Memory, View};

const HELD: u32 = 1;

/// What each line noted.
fn outcomes(module: Module) -> Vec<u32> {
    let counting: Vec<_> = (0..256u32).flat_map(u32::to_le_bytes).collect();
    let mut buffers = [Buffer::zeroed(1024).unwrap(), Buffer::copy_of(&counting).unwrap()];
    let mut dispatch = Dispatch { groups: [1; 3], ..Dispatch::default() };
    for (binding, buffer) in (0..).zip(&mut buffers) {
        let address = Address::new(u64::from(binding + 1) << 32).unwrap();
        let descriptor = Descriptor { set: 0, binding };
        dispatch.push = address.bits().to_le_bytes().into();
        dispatch.buffers.push((address, Memory::new(buffer).unwrap()));
        dispatch.views.push(View {
            descriptor,
            element: 0,
            buffer: binding as usize,
            offset: 0,
            range: None,
        });
    }
    let choices =
        Specialization { constants: [(0, SpecValue::Int(5))].into(), ..Default::default() };
    let engine = Interpreter::new(1.try_into().ok()).unwrap();
    let pipeline = engine.compile(&Kernel { module, spirv: None }, &choices).unwrap();
    pipeline.run(&dispatch, &Control::default()).unwrap();
    buffers[0].as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

/// The lines whose checks failed or never ran, in the IR or in the SPIR-V of an old or a new target.
fn failures(source: &str) -> Vec<&str> {
    let mut failed = Vec::new();
    for vulkan in [1, 3] {
        let target = Target::vulkan(vulkan);
        let options = Options {
            target,
            ..super::options(&[("check.glsl", include_str!("kernels/check.glsl"))])
        };
        let compiled = spirula_glsl::compile("kernel", source.as_bytes(), &options).unwrap();
        for module in
            [compiled.module.clone(), Module::import(&compiled.into_spirv().unwrap()).unwrap()]
        {
            let lines = source.lines().zip(outcomes(module).split_off(1));
            failed.extend(
                lines.filter(|(line, it)| line.contains("CHECK(") && *it != HELD).map(|it| it.0),
            );
        }
    }
    failed.sort_unstable();
    failed.dedup();
    failed
}

#[test]
fn a_check_can_fail_or_be_missed() {
    let source = "#version 460\n#include \"check.glsl\"\nvoid main() {\n\
        CHECK(hide(1) == 1);\nCHECK(hide(1) == 2);\nif (hide(false)) CHECK(true);\n}";
    assert_eq!(failures(source), ["CHECK(hide(1) == 2);", "if (hide(false)) CHECK(true);"]);
}

macro_rules! kernels {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            let failed = failures(include_str!(concat!("kernels/", stringify!($name), ".comp")));
            assert!(failed.is_empty(), "{failed:#?}");
        }
    )*};
}

kernels!(builtins calls control cooperative layouts operators specialization types workgroup);
