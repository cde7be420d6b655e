//! Entry points: their functions, their interfaces, and all that they reach by calls.

use rustc_hash::{FxHashMap, FxHashSet};

use super::ids::only_mentions_ids;
use super::outline::Function;
use super::rules::{compute_type, content, is_variable};
use super::types::holds;
use super::{At, Check, Context, stages};
use crate::{BuiltIn, Capability, Decoration, ExecutionModel, Id, Instruction};
use crate::{MemoryModel, Opcode, StorageClass};

pub(super) struct EntryPoint<'a> {
    pub instruction: Instruction<'a>,
    pub model: ExecutionModel,
    pub function: Id,
}

/// What one function does that matters to the entry points that reach it.
#[derive(Default)]
struct Summary<'a> {
    /// Each callee, with the instruction that names it.
    calls: Vec<(usize, Instruction<'a>)>,
    globals: Vec<Instruction<'a>>,
    /// One instruction of each opcode that only some stages have.
    staged: Vec<Instruction<'a>>,
}

pub(super) fn check(cx: &Context<'_>) -> Check {
    check_memory_model(cx)?;
    let entry = |instruction| {
        let words = Instruction::operand_words(instruction);
        EntryPoint { instruction, model: ExecutionModel(words[0]), function: words[1] }
    };
    let entries: Vec<_> =
        cx.globals().filter(|it| it.opcode() == Opcode::EntryPoint).map(entry).collect();
    let is_library = [Capability::Linkage, Capability::GraphARM, Capability::SpecConditionalINTEL]
        .iter()
        .any(|&it| cx.has(it));
    ensure!(
        !entries.is_empty() || is_library,
        "the module has no OpEntryPoint, and no capability Linkage"
    );
    let mut names = FxHashSet::default();
    for entry in &entries {
        let name = entry.instruction.string().map(|name| name.to_string());
        if !names.insert((entry.model, name)) {
            return Err(
                fault!("another {} entry point has this name", entry.model).at(entry.instruction)
            );
        }
        check_function(cx, entry).at(entry.instruction)?;
    }
    let modes = stages::Modes::of(cx, &entries)?;
    let summaries: Vec<_> = cx.outline.functions.iter().map(|it| summarize(cx, it)).collect();
    let entered: FxHashSet<_> = entries.iter().map(|entry| entry.function).collect();
    for &(callee, call) in summaries.iter().flat_map(|it| &it.calls) {
        if entered.contains(&cx.outline.functions[callee].id) {
            return Err(fault!("an entry point cannot be called").at(call));
        }
    }
    let mut marks = vec![Mark::default(); summaries.len()];
    for (entry, number) in entries.iter().zip(1..) {
        let listed = check_interface(cx, entry).at(entry.instruction)?;
        let variables = listed.iter().filter_map(|&id| cx.module.definition(id));
        let mut used: FxHashMap<_, _> = variables.map(|it| (it.index(), it)).collect();
        for function in reached(cx, entry, &summaries, &mut marks, number)? {
            let Summary { calls, globals, staged } = &summaries[function];
            cx.spend(
                1 + calls.len() + globals.len() + staged.len(),
                "functions that entry points share",
            )?;
            used.extend(globals.iter().map(|&global| (global.index(), global)));
            staged.iter().try_for_each(|&it| modes.check_instruction(cx, entry, it).at(it))?;
        }
        let mut used: Vec<_> = used.into_values().collect();
        used.sort_unstable_by_key(|global| global.index());
        check_globals(cx, entry, &listed, &used).at(entry.instruction)?;
    }
    Ok(())
}

fn check_memory_model(cx: &Context<'_>) -> Check {
    let check = || {
        let is_vulkan_model = cx.outline.memory_model == MemoryModel::Vulkan;
        ensure!(
            is_vulkan_model || !cx.has(Capability::VulkanMemoryModel),
            "the capability VulkanMemoryModel needs the Vulkan memory model"
        );
        let is_physical = is!(cx.outline.addressing, AddressingModel: Physical32 | Physical64);
        ensure!(
            !cx.is_vulkan || !is_physical,
            "Vulkan's addressing is Logical or PhysicalStorageBuffer64 (VUID 04635)"
        );
        let has_matrices = cx.is_shader && cx.has(Capability::CooperativeMatrixKHR);
        ensure!(
            is_vulkan_model || !has_matrices,
            "a shader with cooperative matrices needs the Vulkan memory model"
        );
        Ok(())
    };
    cx.globals().find(|it| it.opcode() == Opcode::MemoryModel).map_or(Ok(()), |it| check().at(it))
}

fn check_function(cx: &Context<'_>, entry: &EntryPoint<'_>) -> Check {
    let name = || cx.name(entry.function);
    let function =
        cx.module.definition(entry.function).filter(|it| it.opcode() == Opcode::Function);
    let function =
        function.ok_or_else(|| fault!("the entry point {} is not a function", name()))?;
    let ty = cx.types.get(function.operand_words()[1]);
    ensure!(ty.part(0).is(Opcode::TypeVoid), "the entry point {} must return void", name());
    ensure!(
        ty.words.len() == 1 || entry.model == ExecutionModel::Kernel,
        "the entry point {} must have no parameters",
        name()
    );
    ensure!(
        !cx.decorations.has(entry.function, Decoration::LinkageAttributes),
        "an entry point cannot have linkage"
    );
    Ok(())
}

fn summarize<'a>(cx: &Context<'a>, function: &Function) -> Summary<'a> {
    let mut summary = Summary::default();
    for index in function.instructions.clone() {
        let instruction = cx.module.instruction(index);
        let opcode = instruction.opcode();
        if stages::is_staged(opcode) && summary.staged.iter().all(|it| it.opcode() != opcode) {
            summary.staged.push(instruction);
        }
        for definition in instruction.ids().filter_map(|id| cx.module.definition(id)) {
            if is_variable(definition)
                && definition.index() < cx.outline.globals
                && !only_mentions_ids(instruction)
            {
                summary.globals.push(definition);
            } else if definition.opcode() == Opcode::Function && !only_mentions_ids(instruction) {
                summary
                    .calls
                    .extend(cx.outline.function_of(definition).map(|it| (it, instruction)));
            }
        }
    }
    summary.globals.sort_unstable_by_key(|it| it.index());
    summary.globals.dedup_by_key(|it| it.index());
    summary
}

/// The last entry point that reached a function, and whether its search is still in it.
#[derive(Clone, Copy, Default)]
struct Mark {
    entry: usize,
    is_open: bool,
}

fn reached(
    cx: &Context<'_>,
    entry: &EntryPoint<'_>,
    summaries: &[Summary<'_>],
    marks: &mut [Mark],
    number: usize,
) -> Check<Vec<usize>> {
    let (mut stack, mut reached) = (Vec::new(), Vec::new());
    let mut next = cx.module.definition(entry.function).and_then(|it| cx.outline.function_of(it));
    loop {
        if let Some(function) = next.take() {
            marks[function] = Mark { entry: number, is_open: true };
            reached.push(function);
            stack.push((function, summaries[function].calls.iter()));
        }
        let Some((function, calls)) = stack.last_mut() else { return Ok(reached) };
        match calls.next() {
            Some(&(callee, _)) if marks[callee].entry != number => next = Some(callee),
            Some(&(callee, call)) if marks[callee].is_open && cx.is_vulkan => {
                return Err(
                    fault!("this call is recursive, which Vulkan forbids (VUID 04634)").at(call)
                );
            }
            Some(_) => {}
            None => {
                marks[*function].is_open = false;
                stack.pop();
            }
        }
    }
}

/// Gives the ids that the interface lists.
fn check_interface(cx: &Context<'_>, entry: &EntryPoint<'_>) -> Check<FxHashSet<Id>> {
    let (mut listed, mut built_ins, mut workgroup) =
        (FxHashSet::default(), FxHashSet::default(), Vec::new());

    for id in entry.instruction.ids().skip(1) {
        let name = || cx.name(id);
        let variable = cx
            .module
            .definition(id)
            .filter(|&it| is_variable(it) && it.index() < cx.outline.globals);
        let (class, ty) = content(
            cx,
            variable.ok_or_else(|| fault!("{} in the interface is no global variable", name()))?,
        );
        let is_new = listed.insert(id);
        ensure!(is_new || !cx.is_from(4), "the interface lists {} twice", name());
        let is_varying = is!(class, StorageClass: Input | Output);
        ensure!(
            is_varying || cx.is_from(4),
            "before SPIR-V 1.4 an interface has only Input and Output, and {} is {class}",
            name()
        );
        let built_in = cx.decorations.value(id, None, Decoration::BuiltIn);
        if cx.is_vulkan
            && is_new
            && let Some(built_in) = built_in
        {
            ensure!(
                built_ins.insert((class, built_in)),
                "the interface has the built-in {} twice (VUID 09658)",
                BuiltIn(built_in)
            );
        }

        if class == StorageClass::Workgroup {
            workgroup.push((id, cx.decorations.has(ty.id, Decoration::Block)));
        }
    }

    if workgroup.iter().any(|it| it.1) && !cx.has(Capability::UntypedPointersKHR) {
        cx.need(Capability::WorkgroupMemoryExplicitLayoutKHR, "a Block in Workgroup")?;
        ensure!(
            workgroup.iter().all(|it| it.1),
            "either every Workgroup variable is a Block, or none is"
        );
        let are_aliased = workgroup.iter().all(|it| cx.decorations.has(it.0, Decoration::Aliased));
        ensure!(
            are_aliased || workgroup.len() == 1,
            "several Workgroup blocks must all be Aliased"
        );
    }
    Ok(listed)
}

fn check_globals(
    cx: &Context<'_>,
    entry: &EntryPoint<'_>,
    listed: &FxHashSet<Id>,
    used: &[Instruction<'_>],
) -> Check {
    for &variable in used {
        let (id, (class, ty)) = (variable.words()[2], content(cx, variable));
        let is_needed = cx.is_from(4) || is!(class, StorageClass: Input | Output);
        ensure!(
            !is_needed || listed.contains(&id),
            "the entry point uses {}, and its interface lacks it",
            cx.name(id)
        );
        if !cx.is_vulkan {
            continue;
        }
        let built_in = cx.decorations.value(id, None, Decoration::BuiltIn).map(BuiltIn);
        let is_bound = is!(class, StorageClass: Uniform | StorageBuffer | UniformConstant | TileAttachmentQCOM)
            && built_in.is_none();
        for decoration in [Decoration::DescriptorSet, Decoration::Binding] {
            if is_bound && !cx.decorations.has(id, decoration) {
                return Err(
                    fault!("a variable in {class} needs a {decoration} (VUID 06677)").at(variable)
                );
            }
        }
        let is_graphical =
            built_in.is_some_and(|it| compute_type(it).is_none() && stages::is_graphical(it));
        let fits = stages::has_storage(entry.model, class)
            && !(is_graphical && entry.model == ExecutionModel::GLCompute);
        ensure!(
            fits || ty.holds(holds::BUILT_IN) && class == StorageClass::Input,
            "a {} entry point cannot use {}",
            entry.model,
            cx.name(id)
        );
    }
    let count = used.iter().filter(|&&it| content(cx, it).0 == StorageClass::PushConstant).count();
    let is_free = !cx.is_vulkan || cx.has(Capability::PushConstantBanksNV);
    ensure!(
        is_free || count <= 1,
        "an entry point can have only one block of push constants (VUID 06674)"
    );
    Ok(())
}
