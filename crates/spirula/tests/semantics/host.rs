//! What the host sees of a running kernel, and how it stops one.

use std::sync::mpsc;

use spirula_base::ErrorKind;
use spirula_runtime::Control;

use crate::assembly::when;
use crate::engines::ENGINES;
use crate::harness::Test;

#[test]
fn active_invocations_print_in_order() {
    let print = "%x = OpConvertUToF %f32 %lane
                 %vector = OpCompositeConstruct %f32x2 %x %f32_m1
                 %printed = OpExtInst %void %printf 1 %format %lane %vector %u64_0x100000000";
    Test::new(
        "%format = OpString \"lane %02u: (%.1v2f) %lx 100%%\"",
        "%third = OpUMod %u32 %lane %u32_3\n%prints = OpIEqual %bool %third %u32_0\n".to_owned()
            + &when("some", "%prints", print),
    )
    .lanes(70)
    .run()
    .each(|outcome| {
        let message = |lane| format!("lane {lane:02}: ({lane}.0, -1.0) 100000000 100%");
        assert_eq!(outcome.messages, Vec::from_iter((0..70).step_by(3).map(message)));
    });
}

#[test]
fn a_format_that_does_not_suit_its_arguments_is_refused() {
    let test = Test::new(
        "%format = OpString \"%f\"",
        "%printed = OpExtInst %void %printf 1 %format %lane",
    );
    for (_, engine) in ENGINES.iter() {
        let error = test.run_on(&**engine, &Control::default()).err().expect("an error");
        assert!(error.message().contains("`%f` does not suit argument 1"), "{error}");
        assert!(error.place().is_some());
    }
}

#[test]
fn an_endless_loop_can_be_cancelled() {
    let test = Test::new(
        "%format = OpString \"started\"",
        "%printed = OpExtInst %void %printf 1 %format
         %stuck = OpIEqual %bool %lane %u32_5
         OpBranch %head
         %head = OpLabel
         OpLoopMerge %end %head None
         OpBranchConditional %stuck %head %end
         %end = OpLabel",
    )
    .groups(4, 8);
    for (_, engine) in ENGINES.iter() {
        let (sender, started) = mpsc::channel();
        let control = Control::printing(move |_| _ = sender.send(()));
        let result = std::thread::scope(|scope| {
            let control = &control;
            scope.spawn(move || {
                // The wait ends either way, so that a kernel which fails to start cannot hang the test.
                _ = started.recv_timeout(std::time::Duration::from_secs(60));
                control.cancel();
            });
            test.run_on(&**engine, control)
        });
        assert_eq!(result.err().map(|error| error.kind()), Some(ErrorKind::Cancelled));
    }
}

#[test]
fn an_empty_grid_runs_nothing() {
    Test::new("", "put u32 %lane").grid([2, 0, 1], [4, 1, 1]).run().reports(|_| []);
}
