//! Branches, loops and calls, where invocations part ways.

use crate::assembly::{repeat, variable, when};
use crate::harness::Test;

/// Branches to `target` where `condition` holds.
fn leave(name: &str, condition: &str, target: &str) -> String {
    format!("OpBranchConditional {condition} {target} %{name}\n%{name} = OpLabel\n")
}

#[test]
fn loop_values_swap_and_each_invocation_keeps_its_last() {
    let phis = "%a = OpPhi %u32 %u32_1 %i_start %b %i_next
                %b = OpPhi %u32 %u32_2 %i_start %a %i_next
                %sum = OpPhi %u32 %u32_0 %i_start %more %i_next";
    Test::new(
        "",
        repeat("i", "%lane", phis, "%more = OpIAdd %u32 %sum %a")
            + "put u32 %a\nput u32 %b\nput u32 %sum\nput u32 %i",
    )
    .lanes(37)
    .run()
    .reports(|lane| [1 + lane % 2, 2 - lane % 2, lane + lane / 2, lane]);
}

#[test]
fn nested_loops_break_and_continue_apart() {
    let inner = "%total = OpIAdd %u32 %j %lane
                 %remainder = OpUMod %u32 %total %u32_3
                 %skips = OpIEqual %bool %remainder %u32_0
                 %product = OpIMul %u32 %i %j
                 %stops = OpUGreaterThan %bool %product %lane\n"
        .to_owned()
        + &leave("kept", "%skips", "%j_next")
        + &leave("going", "%stops", "%j_end")
        + "put u32 %product";
    Test::new("", repeat("i", "%u32_5", "", &repeat("j", "%u32_6", "", &inner)))
        .lanes(21)
        .run()
        .reports(|lane| {
            let kept = move |i| (0..6).filter(move |j| (j + lane) % 3 != 0).map(move |j| i * j);
            (0..5).flat_map(move |i| kept(i).take_while(move |&product| product <= lane))
        });
}

#[test]
fn a_switch_shares_cases_and_falls_through() {
    Test::new(
        "",
        "%low = OpUMod %u32 %lane %u32_6
         %wide = OpUConvert %u64 %low
         %selector = OpShiftLeftLogical %u64 %wide %u32_32
         OpSelectionMerge %end None
         OpSwitch %selector %other 0 %early 0x300000000 %early 0x100000000 %late 0x400000000 %end
         %early = OpLabel
         put u32 %u32_1
         OpBranch %late
         %late = OpLabel
         put u32 %u32_2
         OpBranch %end
         %other = OpLabel
         OpBranch %end
         %end = OpLabel
         %way = OpPhi %u32 %u32_7 %entry %lane %late %u32_9 %other
         put u32 %way",
    )
    .lanes(40)
    .run()
    .reports(|lane| match lane % 6 {
        0 | 3 => vec![1, 2, lane],
        1 => vec![2, lane],
        4 => vec![7],
        _ => vec![9],
    });
}

#[test]
fn a_function_returns_from_inside_a_loop_with_fresh_variables_each_time() {
    let search = "%old = OpLoad %u32 %odd_sum
                  %twice = OpIMul %u32 %i %u32_2
                  %new = OpIAdd %u32 %old %twice
                  %square = OpIAdd %u32 %new %u32_1
                  OpStore %odd_sum %square
                  %found = OpUGreaterThan %bool %square %number
                  OpSelectionMerge %not_yet None
                  OpBranchConditional %found %answer %not_yet
                  %answer = OpLabel
                  OpReturnValue %i
                  %not_yet = OpLabel";
    Test::new(
        "%Unary = OpTypeFunction %u32 %u32",
        "%once = OpFunctionCall %u32 %root %lane
         %again = OpFunctionCall %u32 %root %once
         put u32 %once
         put u32 %again",
    )
    .functions(format!(
        "%root = OpFunction %u32 None %Unary
         %number = OpFunctionParameter %u32
         %root_entry = OpLabel
         %odd_sum = OpVariable %Function_u32 Function %u32_0
         {}OpReturnValue %u32_81\nOpFunctionEnd",
        repeat("i", "%u32_6", "", search)
    ))
    .lanes(50)
    .run()
    .reports(|lane| {
        let root = |number: u64| if number < 36 { number.isqrt() } else { 81 };
        [root(lane), root(root(lane))]
    });
}

#[test]
fn a_function_writes_through_pointer_parameters() {
    for class in ["Function", "Private", "Workgroup"] {
        let variables = variable("left", class, "Array", 0) + &variable("right", class, "Array", 0);
        let (global, local) =
            if class == "Function" { ("", &*variables) } else { (&*variables, "") };
        let call =
            |name: &str, target| format!("%{name} = OpFunctionCall %void %bump {target} %lane\n");
        Test::new(
            format!("%Array = OpTypeArray %u32 %u32_9\n%Bump = OpTypeFunction %void %{class}_Array %u32\n{global}"),
            format!("{local}%low = OpULessThan %bool %lane %u32_4\n")
                + &call("one", "%left")
                + &call("two", "%right")
                + &when("some", "%low", &call("three", "%left"))
                + &format!("show {class} u32 %left %lane\nshow {class} u32 %right %lane"),
        )
        .functions(format!(
            "%bump = OpFunction %void None %Bump
             %array = OpFunctionParameter %{class}_Array
             %index = OpFunctionParameter %u32
             %bump_entry = OpLabel
             %old = get {class} u32 %array %index
             %new = OpIAdd %u32 %old %index
             set {class} u32 %new %array %index
             OpReturn\nOpFunctionEnd"
        ))
        .lanes(9)
        .run()
        .reports(|lane| [if lane < 4 { 2 * lane } else { lane }, lane]);
    }
}

#[test]
fn composites_are_chosen_whole_and_changed_in_part() {
    Test::new(
        "%Pair = OpTypeArray %u32x2 %u32_2
         %Record = OpTypeStruct %u64 %Pair %bool
         %blank = OpConstantNull %Record",
        "%marked = OpCompositeInsert %Record %lane %blank 1 1 0
         %wide = OpCompositeInsert %Record %u64_0x500000000 %blank 0
         %low = OpULessThan %bool %lane %u32_3
         %chosen = OpSelect %Record %low %marked %wide
         %number = OpCompositeExtract %u64 %chosen 0
         %vector = OpCompositeExtract %u32x2 %chosen 1 1
         %x = OpCompositeExtract %u32 %vector 0
         put u64 %number
         put u32 %x",
    )
    .lanes(5)
    .run()
    .reports(|lane| if lane < 3 { [0, lane] } else { [5 << 32, 0] });
}

#[test]
fn invocations_that_return_or_reach_the_unreachable_do_no_more() {
    Test::new(
        "",
        "%way = OpUMod %u32 %lane %u32_3
         put u32 %way
         OpSelectionMerge %end None
         OpSwitch %way %end 1 %returns 2 %lost
         %returns = OpLabel
         OpReturn
         %lost = OpLabel
         OpUnreachable
         %end = OpLabel
         put u32 %lane",
    )
    .lanes(10)
    .run()
    .reports(|lane| if lane % 3 == 0 { vec![0, lane] } else { vec![lane % 3] });
}

#[test]
fn a_loop_that_tests_at_its_end_runs_at_least_once() {
    Test::new(
        "%unset = OpUndef %u32",
        "OpBranch %head
         %head = OpLabel
         %count = OpPhi %u32 %u32_0 %entry %next %latch
         %before = OpPhi %u32 %unset %entry %count %latch
         OpLoopMerge %end %latch None
         OpBranch %latch
         %latch = OpLabel
         %next = OpIAdd %u32 %count %u32_1
         %again = OpULessThan %bool %next %lane
         OpBranchConditional %again %head %end
         %end = OpLabel
         put u32 %next\nput u32 %before",
    )
    .lanes(37)
    .run()
    .reports(|lane| [lane.max(1), lane.saturating_sub(2)]);
}

#[test]
fn each_invocation_picks_its_own_component() {
    Test::new(
        "%vector = OpConstantComposite %u32x3 %u32_10 %u32_20 %u32_30",
        "%changed = OpVectorInsertDynamic %u32x3 %vector %u32_7 %lane
         %turned = OpVectorShuffle %u32x2 %vector %changed 4 2
         %picked = OpVectorExtractDynamic %u32 %turned %lane
         %middle = OpCompositeExtract %u32 %turned 0
         put u32 %picked\nput u32 %middle",
    )
    .lanes(4)
    .run()
    .reports(|lane| [[20, 20], [30, 7], [0, 20], [0, 20]][lane as usize]);
}
