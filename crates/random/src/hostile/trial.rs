//! Takes any bytes as far towards a dispatch as they will go.

use std::sync::mpsc;
use std::time::Duration;

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use spirula_base::{ErrorKind, Result};
use spirula_ir::{ConstantKind, Module, Program, SpecValue, Specialization};
use spirula_runtime::{
    Buffer, Control, Dispatch, Engine, Interface, Kernel, Memory, Pipeline, View,
};

use crate::Case;

/// A damaged kernel may well be endless.
const RUNNING_TIME: Duration = Duration::from_millis(50);

/// Gives the refusal, if there is one. `starting` hears of each stage before it starts.
///
/// # Panics
///
/// If a stage fails on what an earlier one accepted, or refuses without a place.
pub fn trial(
    bytes: &[u8],
    seed: u64,
    engines: &[&dyn Engine],
    mut starting: impl FnMut(&str),
) -> Result<()> {
    let random = &mut SmallRng::seed_from_u64(seed);
    let mut stages = || {
        starting("import");
        let module = Module::import(&spirula_spirv::Module::read("input", bytes)?)?;
        starting("text");
        let text = module.to_string();
        let again = Module::parse("text", &text).expect("the text form is read back");
        assert!(again.to_string() == text, "the text form changed");
        starting("export");
        module.export().expect("a verified module is exported");
        starting("specialization");
        let choices = choose(&module, random);
        let interface = Interface::of(&Program::new(&module, &choices)?.module)?;
        let kernel = Kernel { module, spirv: None };
        engines.iter().try_for_each(|engine| {
            starting(engine.name());
            run(&*engine.compile(&kernel, &choices)?, &interface, random)
        })
    };
    stages().inspect_err(|error| {
        assert!(error.place().is_some(), "a refusal has no place: {}", error.render(false));
    })
}

fn choose(module: &Module, random: &mut SmallRng) -> Specialization {
    let mut choices = Specialization {
        entry: module.entry_points.choose(random).map(|entry| entry.name.clone()),
        subgroup_size: Some(4 << random.random_range(0..6)),
        ..Specialization::default()
    };
    for (_, constant) in module.context.constants.iter() {
        if let ConstantKind::Spec { id, .. } = constant.kind {
            let value = SpecValue::Int((1 << random.random_range(0..33)) - 1);
            let fits = value.bits(&module.context.types[constant.ty]).is_some();
            choices.constants.extend((fits && random.random_ratio(1, 4)).then_some((id, value)));
        }
    }
    choices
}

/// Every descriptor sees the same small buffer, whose words make fair indices or wild ones.
fn run(pipeline: &dyn Pipeline, interface: &Interface, random: &mut SmallRng) -> Result<()> {
    let (mask, size) = (u32::MAX >> random.random_range(0..32), random.random_range(0..5000));
    let mut bytes = |count| -> Vec<u8> {
        let words = std::iter::repeat_with(|| random.random::<u32>() & mask);
        words.flat_map(u32::to_le_bytes).take(count).collect()
    };
    let mut buffer = Buffer::copy_of(&bytes(size))?;
    let mut descriptors: Vec<_> = interface.bindings.iter().map(|it| it.descriptor).collect();
    descriptors.sort();
    descriptors.dedup();
    let view = |descriptor| View { descriptor, element: 0, buffer: 0, offset: 0, range: None };
    let dispatch = Dispatch {
        base: [0; 3],
        groups: [2, 1, 1],
        push: bytes(interface.push.as_ref().map_or(0, |&(size, _)| size as usize)),
        buffers: vec![(Case::address(0), Memory::new(&mut buffer)?)],
        views: descriptors.into_iter().map(view).collect(),
    };
    pipeline.prepare(&dispatch)?;
    let (control, (running, ended)) = (&Control::default(), mpsc::channel::<()>());
    let outcome = std::thread::scope(|scope| {
        scope.spawn(move || {
            _ = ended.recv_timeout(RUNNING_TIME);
            control.cancel();
        });
        let _running = running;
        pipeline.run(&dispatch, control)
    });
    match outcome {
        Err(error) if error.kind() != ErrorKind::Cancelled => Err(error),
        _ => Ok(()),
    }
}
