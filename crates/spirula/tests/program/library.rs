//! The public Rust API.

use std::sync::mpsc;
use std::thread;

use spirula::{
    Binding, Control, Dispatch, Engine, EngineKind, ErrorKind, Job, Kernel, Pipeline, Report,
    Specialization,
};

use crate::{ADDRESS, Folder, SCALE, TALK};

fn compile(text: &str, specialization: Specialization) -> Pipeline {
    let kernel = Kernel::from_assembly("kernel", text).unwrap();
    Engine::new(EngineKind::Jit).unwrap().compile(&kernel, &specialization).unwrap()
}

#[test]
fn one_pipeline_runs_many_dispatches_in_the_callers_memory() {
    let pipeline = compile(SCALE, Specialization::new().constant(7, 0.5));
    let (mut x, mut y) = ([1f32, 2.0, 3.0], [0f32; 5]);
    for (factor, expected) in
        [(2f32, [0.0, 2.5, 4.5, 6.5, 0.0]), (-1.0, [0.0, -0.5, -1.5, -2.5, 0.0])]
    {
        // The kernel is told of more elements than there are, and must not reach past the slice.
        let dispatch = Dispatch::new([4, 1, 1]).push(8u32).push(factor);
        pipeline.run(&dispatch.buffer(0, &mut x).buffer(Binding::new(1, 2), &mut y[1..4])).unwrap();
        assert_eq!(y, expected);
    }
}

#[test]
fn a_slice_can_be_passed_by_its_address() {
    let mut words = [0u32; 2];
    let dispatch = Dispatch::new([1, 1, 1]).push_address(&mut words);
    compile(ADDRESS, Specialization::new()).run(&dispatch).unwrap();
    assert_eq!(words, [7, 0]);
}

#[test]
fn a_dispatch_that_does_not_suit_the_kernel_is_an_error() {
    let pipeline = compile(SCALE, Specialization::new());
    let mut doubles = [1f64];
    let error = pipeline.run(&Dispatch::new([1, 1, 1]).buffer(0, &mut doubles)).unwrap_err();
    assert!(error.message().contains("f64 (float64), but binding 0 holds f32"), "{error}");
    let error = pipeline.run(&Dispatch::new([1, 1, 1]).push_bytes(&[0; 8])).unwrap_err();
    assert_eq!((error.kind(), error.file()), (ErrorKind::Usage, Some("kernel")));
}

#[test]
fn another_thread_can_cancel_an_endless_kernel() {
    let pipeline = compile(TALK, Specialization::new().entry("endless"));
    let (sender, printed) = mpsc::channel();
    let control = Control::printing(move |message| sender.send(message.to_owned()).unwrap());
    thread::scope(|scope| {
        let running = scope.spawn(|| pipeline.run_with(&Dispatch::new([1, 1, 1]), &control));
        let message = printed.recv().unwrap();
        control.cancel();
        assert_eq!(message, "the answer is 42");
        assert_eq!(running.join().unwrap().unwrap_err().kind(), ErrorKind::Cancelled);
    });
}

#[test]
fn a_report_gives_the_buffers_by_their_type() {
    let folder = Folder::new();
    let job = Job::load(folder.0.path().join("job.toml")).unwrap();
    let report = job.run(&Engine::with_threads(EngineKind::Interpreter, 1).unwrap()).unwrap();
    assert!(report.passed());
    assert_eq!(report.buffer::<f32>(Binding::new(1, 2)).unwrap(), [2.0, 4.0, 6.0, 8.0]);
    assert_eq!(report.buffer::<u8>(0).unwrap().len(), 16);
    assert!(report.buffer::<u32>(0).is_err() && report.buffer_named::<f32>("absent").is_err());
}

/// Losing either trait would break the library's users.
const _: fn() = || {
    fn is_shareable<T: Send + Sync>() {}
    is_shareable::<(Control, Dispatch, Engine, spirula::Error, Job, Kernel, Pipeline, Report)>();
};
