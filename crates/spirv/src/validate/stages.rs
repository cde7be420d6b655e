//! Execution modes, and what only some stages may use.

use rustc_hash::{FxHashMap, FxHashSet};

use super::entry_points::EntryPoint;
use super::ids::class_of;
use super::op::Op;
use super::rules::fast_math;
use super::want::*;
use super::{At, Check, Client, Context};
use crate::grammar::{Class, Kind};
use crate::{
    BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, FPFastMathMode, Id,
    Instruction, Opcode, StorageClass,
};

/// The modes of each entry point's function.
pub(super) struct Modes(FxHashSet<(Id, ExecutionMode)>);

impl Modes {
    pub fn of(cx: &Context<'_>, entries: &[EntryPoint<'_>]) -> Check<Self> {
        let mut models: FxHashMap<Id, Vec<ExecutionModel>> = FxHashMap::default();
        for entry in entries {
            let own = models.entry(entry.function).or_default();
            own.extend(Some(entry.model).filter(|model| !own.contains(model)));
        }
        let mut built_ins =
            cx.decorations.all().iter().filter(|it| it.decoration == Decoration::BuiltIn);
        let has_size = built_ins.any(|it| it.parameters == [BuiltIn::WorkgroupSize.0]);
        let (mut modes, mut seen) = (Self(FxHashSet::default()), FxHashSet::default());
        for instruction in
            cx.globals().filter(|it| is!(it.opcode(), Opcode: ExecutionMode | ExecutionModeId))
        {
            let op = &Op::new(cx, instruction, "the execution mode");
            let (function, mode) = (op.words[0], ExecutionMode(op.words[1]));
            let is_by_width = is!(mode, ExecutionMode: DenormPreserve | DenormFlushToZero | SignedZeroInfNanPreserve
                | RoundingModeRTE | RoundingModeRTZ | FPFastMathDefault | RoundingModeRTPINTEL | RoundingModeRTNINTEL
                | FloatingPointModeALTINTEL | FloatingPointModeIEEEINTEL);
            let is_new = seen.insert((function, mode, is_by_width.then(|| op.words[2])));
            check_mode(op, mode, models.get(&function), is_new).at(instruction)?;
            // The built-in takes the place of the mode.
            if !has_size {
                check_size(op, mode).at(instruction)?;
            }
            modes.0.insert((function, mode));
        }

        entries
            .iter()
            .try_for_each(|entry| modes.check_entry(cx, entry, has_size).at(entry.instruction))?;
        if matches!(cx.options.environment.client, Client::OpenCl | Client::OpenGl) {
            cx.leave_unchecked(format_args!(
                "the rules that {} adds to SPIR-V",
                cx.options.environment
            ));
        }
        Ok(modes)
    }

    fn has(&self, entry: &EntryPoint<'_>, modes: &[ExecutionMode]) -> bool {
        modes.iter().any(|&mode| self.0.contains(&(entry.function, mode)))
    }

    fn check_entry(&self, cx: &Context<'_>, entry: &EntryPoint<'_>, has_size: bool) -> Check {
        use ExecutionMode as M;
        match entry.model {
            ExecutionModel::GLCompute => {
                let has_size = has_size || self.has(entry, &[M::LocalSize, M::LocalSizeId, M::TileShadingRateQCOM]);
                ensure!(has_size || !cx.is_vulkan, "a compute entry point needs a workgroup size (VUID 10685)");
            }
            ExecutionModel::Kernel => {}
            ExecutionModel::Fragment if !self.has(entry, &[M::OriginUpperLeft, M::OriginLowerLeft]) => {
                return Err(fault!("a Fragment entry point needs the mode OriginUpperLeft or OriginLowerLeft"));
            }
            model => cx.leave_unchecked(format_args!(
                "the {model} stage's own rules: its execution modes, built-ins, interface locations and scopes"
            )),
        }
        let conflicts = self.has(entry, &[M::FPFastMathDefault])
            && self.has(entry, &[M::ContractionOff, M::SignedZeroInfNanPreserve]);
        ensure!(
            !conflicts,
            "FPFastMathDefault conflicts with ContractionOff and SignedZeroInfNanPreserve"
        );
        Ok(())
    }

    /// Checks an instruction that [`is_staged`], and that `entry` reaches.
    pub fn check_instruction(
        &self,
        cx: &Context<'_>,
        entry: &EntryPoint<'_>,
        instruction: Instruction<'_>,
    ) -> Check {
        let (opcode, model) = (instruction.opcode(), entry.model);
        if model != ExecutionModel::GLCompute {
            return Ok(());
        }
        ensure!(needs_derivatives(opcode), "a {model} entry point cannot use {opcode}");
        let groups =
            [ExecutionMode::DerivativeGroupQuadsKHR, ExecutionMode::DerivativeGroupLinearKHR];
        if !self.has(entry, &groups) {
            let fault = fault!("in a {model} entry point {opcode} needs a derivative group mode");
            if cx.has(Capability::ComputeDerivativeGroupQuadsKHR)
                || cx.has(Capability::ComputeDerivativeGroupLinearKHR)
            {
                return Err(fault);
            }
            cx.advise(instruction, Err(fault));
        }
        Ok(())
    }
}

fn check_mode<'a>(
    op: &'a Op<'a>,
    mode: ExecutionMode,
    models: Option<&Vec<ExecutionModel>>,
    is_new: bool,
) -> Check {
    let cx = op.cx;
    let models = models.ok_or_else(|| fault!("{} is not an entry point", cx.name(op.words[0])))?;
    ensure!(is_new, "the entry point has the mode {mode} already");
    let takes_ids =
        mode.row().is_some_and(|row| row.operands.iter().any(|slot| slot.kind == Kind::IdRef));
    let right = if takes_ids { Opcode::ExecutionModeId } else { Opcode::ExecutionMode };
    ensure!(op.opcode == right, "{mode} must be given with {right}");
    let has_workgroups = |model| is!(model, ExecutionModel: GLCompute | Kernel | TaskNV | MeshNV | TaskEXT | MeshEXT);
    for &model in models {
        let fits = match mode {
            ExecutionMode::LocalSize | ExecutionMode::LocalSizeId => has_workgroups(model),
            _ => !is!(model, ExecutionModel: GLCompute | Kernel) || !is_graphical_mode(mode),
        };
        ensure!(fits, "{mode} does not apply to a {model} entry point");
    }
    match mode {
        ExecutionMode::LocalSizeId => {
            let is_allowed = !cx.is_vulkan
                || cx.options.environment.is_vulkan_from(3)
                || cx.options.allow_local_size_id;
            ensure!(is_allowed, "LocalSizeId needs Vulkan 1.3, or --allow-localsizeid");
            op.values(2).try_for_each(|size| size.must_be(INT.constant()))?;
        }
        ExecutionMode::FPFastMathDefault => {
            op.ty(2)?.must_be(FLOAT)?;
            let flags = op.value(3);
            flags.must(
                INT32.takes(flags.ty) && is!(flags.origin(), Opcode: Constant | ConstantNull),
                "be a 32-bit OpConstant",
            )?;
            let is_known = |bits| {
                FPFastMathMode::table().knows(bits as u32)
                    && bits as u32 & FPFastMathMode::Fast.0 == 0
            };
            flags.value_must(is_known, "be fast-math flags other than Fast")?;
            fast_math(FPFastMathMode(flags.constant().unwrap_or(0) as u32))?;
        }
        ExecutionMode::OriginLowerLeft | ExecutionMode::PixelCenterInteger => {
            ensure!(!cx.is_vulkan, "Vulkan has no mode {mode}")
        }
        _ if takes_ids => {
            op.values(2).try_for_each(|it| it.must(it.is_constant(), "be a constant"))?
        }
        _ => {}
    }
    Ok(())
}

fn check_size<'a>(op: &'a Op<'a>, mode: ExecutionMode) -> Check {
    if mode == ExecutionMode::LocalSizeId {
        return op.values(2).try_for_each(|size| size.value_must(|size| size > 0, "be at least 1"));
    }
    ensure!(
        mode != ExecutionMode::LocalSize || !op.words[2..].contains(&0),
        "a workgroup size must not be 0"
    );
    Ok(())
}

fn is_graphical_mode(mode: ExecutionMode) -> bool {
    let is_core = mode.0 <= ExecutionMode::OutputTriangleStrip.0;
    is_core && !is!(mode, ExecutionMode: LocalSize | LocalSizeHint | Xfb)
        || is!(mode, ExecutionMode: PostDepthCoverage | StencilRefReplacingEXT | EarlyAndLateFragmentTestsAMD
            | RequireFullQuadsKHR | OutputLinesEXT | OutputTrianglesEXT | OutputPrimitivesEXT)
}

fn needs_derivatives(opcode: Opcode) -> bool {
    is!(opcode, Opcode: DPdx | DPdy | Fwidth | DPdxFine | DPdyFine | FwidthFine | DPdxCoarse | DPdyCoarse
        | FwidthCoarse | ImageSampleImplicitLod | ImageSampleDrefImplicitLod | ImageSampleProjImplicitLod
        | ImageSampleProjDrefImplicitLod | ImageQueryLod)
}

/// Whether a compute entry point cannot use the opcode without more ado.
#[inline]
pub(super) fn is_staged(opcode: Opcode) -> bool {
    needs_derivatives(opcode)
        || is!(opcode, Opcode: Kill | TerminateInvocation | DemoteToHelperInvocation | IsHelperInvocationEXT
            | EmitMeshTasksEXT | SetMeshOutputsEXT | TraceRayKHR | ExecuteCallableKHR | IgnoreIntersectionKHR
            | TerminateRayKHR | ReportIntersectionKHR | BeginInvocationInterlockEXT | EndInvocationInterlockEXT)
        || class_of(opcode) == Some(Class::Primitive)
}

/// Whether only a graphics stage has the built-in.
pub(super) fn is_graphical(built_in: BuiltIn) -> bool {
    built_in.0 <= BuiltIn::HelperInvocation.0
        || is!(built_in, BuiltIn: VertexIndex | InstanceIndex | BaseVertex | BaseInstance | DrawIndex | ViewIndex)
}

pub(super) fn has_storage(model: ExecutionModel, class: StorageClass) -> bool {
    match class {
        StorageClass::Workgroup => {
            is!(model, ExecutionModel: GLCompute | TaskNV | MeshNV | TaskEXT | MeshEXT)
        }
        _ => {
            model != ExecutionModel::GLCompute
                || !is!(class, StorageClass: Output | CallableDataKHR | IncomingCallableDataKHR | RayPayloadKHR
                | HitAttributeKHR | IncomingRayPayloadKHR | ShaderRecordBufferKHR | TaskPayloadWorkgroupEXT)
        }
    }
}
