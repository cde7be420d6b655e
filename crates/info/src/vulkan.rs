//! What a Vulkan device must have to take a module, from the Vulkan registry.

#[rustfmt::skip]
#[path = "generated/registry.rs"]
mod registry;

use std::collections::BTreeSet;

use indexmap::IndexMap;
use serde::Serialize;
use spirula_runtime::Profile;
use spirula_spirv::grammar::Class;
use spirula_spirv::{
    Capability, ExecutionMode, Id, Instruction, Module, NumberType, Opcode, StorageClass,
};

use crate::reading;

/// The oldest version of Vulkan that will do, and what a device of that version must add.
#[derive(Debug, Default, Serialize)]
pub struct Vulkan {
    pub version: String,
    pub extensions: BTreeSet<&'static str>,
    pub features: BTreeSet<&'static str>,
    /// A property that must be true, or one bit that a property must have.
    pub properties: BTreeSet<&'static str>,
    /// The module's capabilities and extensions that the registry does not allow.
    pub unavailable: Vec<String>,
}

/// One way in which Vulkan allows a capability or an extension of SPIR-V.
#[derive(Clone, Copy)]
struct Way {
    needs: Need,
    /// The minor version that has this way without an extension.
    core: Option<u8>,
    /// The extension that has it, and the least minor version that this depends on.
    extension: Option<(&'static str, u8)>,
}

#[derive(Clone, Copy)]
enum Need {
    Nothing,
    Feature(&'static str),
    Property(&'static str),
}

const fn way(needs: Need, core: Option<u8>, extension: Option<(&'static str, u8)>) -> Way {
    Way { needs, core, extension }
}

const LOCAL_SIZE_ID: Way =
    way(Need::Feature("maintenance4"), Some(3), Some(("VK_KHR_maintenance4", 1)));
const ZEROED_SHARED_MEMORY: Way = way(
    Need::Feature("shaderZeroInitializeWorkgroupMemory"),
    Some(3),
    Some(("VK_KHR_zero_initialize_workgroup_memory", 0)),
);
const EXTENDED_SUBGROUP_TYPES: Way = way(
    Need::Feature("shaderSubgroupExtendedTypes"),
    Some(2),
    Some(("VK_KHR_shader_subgroup_extended_types", 1)),
);
const SPIRV_1_4: Way = way(Need::Nothing, Some(2), Some(("VK_KHR_spirv_1_4", 1)));

/// The oldest minor version of Vulkan for each of SPIR-V.
const FOR_SPIRV: [u8; 7] = [0, 1, 1, 1, 1, 2, 3];

/// A choice of ways, the most standard first, and the capability that asks for it if one does.
type Demand = (Option<Capability>, Vec<Way>);

fn ways_to(capability: Capability) -> Vec<Way> {
    let is_it = |name: &str| {
        Capability::table().named(name.as_bytes()).map(|it| it.value) == Some(capability.0)
    };
    let rows = registry::CAPABILITIES.iter().filter(|(name, _)| is_it(name));
    rows.flat_map(|(_, ways)| *ways).copied().collect()
}

/// Whether a device has a capability, through the extension by which a module declares it.
pub fn allows(profile: &Profile, module: &Module, capability: Capability) -> bool {
    let is_open = |ways: &[Way]| ways.iter().any(|way| way.obstacle(profile).is_none());
    let own = capability.row().map_or(&[][..], |row| row.extensions);
    let mut declared = reading::extensions(module).filter(|name| own.contains(&name.as_str()));
    let has_extension =
        |name: String| registry::EXTENSIONS.iter().any(|(it, ways)| *it == name && is_open(ways));
    profile == Profile::everything() || is_open(&ways_to(capability)) && declared.all(has_extension)
}

/// What a module asks for, and those of its capabilities and extensions that have no way.
fn demands(module: &Module) -> (Vec<Demand>, Vec<String>) {
    let mut demands: Vec<Demand> =
        beyond_capabilities(module).into_iter().map(|ways| (None, ways)).collect();
    let mut unavailable = Vec::new();
    for capability in reading::capabilities(module).collect::<BTreeSet<_>>() {
        match ways_to(capability) {
            ways if ways.is_empty() => unavailable.push(capability.to_string()),
            ways => demands.extend(
                by_use(module, capability, ways).into_iter().map(|ways| (Some(capability), ways)),
            ),
        }
    }
    for extension in reading::extensions(module) {
        match registry::EXTENSIONS.iter().find(|(name, _)| *name == extension) {
            Some((_, ways)) => demands.push((None, ways.to_vec())),
            None => unavailable.push(extension),
        }
    }
    (demands, unavailable)
}

/// What a module needs and a profile lacks, each with the capabilities that need it. What the
/// default profile does not name, no profile says anything about.
pub(crate) fn unmet(module: &Module, profile: &Profile) -> IndexMap<String, Vec<Capability>> {
    let mut unmet = IndexMap::<_, Vec<_>>::new();
    if FOR_SPIRV[usize::from(module.version().minor)] > profile.vulkan.0 {
        unmet.entry(format!("SPIR-V {}", module.version())).or_default();
    }
    for (capability, ways) in demands(module).0 {
        let known = ways.iter().filter(|way| way.obstacle(Profile::everything()).is_none());
        let obstacles: Option<Vec<_>> = known.map(|way| way.obstacle(profile)).collect();
        if let Some(first) = obstacles.into_iter().flatten().next() {
            unmet.entry(first).or_default().extend(capability);
        }
    }
    unmet
}

impl Way {
    /// What a profile lacks of this way.
    fn obstacle(&self, profile: &Profile) -> Option<String> {
        let is_there = self.core.is_some_and(|core| core <= profile.vulkan.0)
            || self.extension.is_some_and(|(name, _)| profile.has_extension(name));
        match (self.extension, self.needs) {
            (Some((name, _)), _) if !is_there => Some(name.into()),
            (None, _) if !is_there => Some(format!("Vulkan 1.{}", self.core?)),
            (_, Need::Feature(name) | Need::Property(name)) if !profile.has_feature(name) => {
                Some(name.into())
            }
            _ => None,
        }
    }
}

impl Vulkan {
    pub(crate) fn of(module: &Module) -> Self {
        let (demands, unavailable) = demands(module);
        let mut vulkan = Self { unavailable, ..Self::default() };
        let least = |way: &Way| way.extension.map(|(_, minor)| minor).or(way.core).unwrap_or(0);
        let for_spirv = FOR_SPIRV[usize::from(module.version().minor)];
        let each = demands.iter().filter_map(|(_, ways)| ways.iter().map(least).min());
        let minor = each.fold(for_spirv, u8::max);
        for (_, ways) in demands {
            let is_core = |way: &&Way| way.core.is_some_and(|core| core <= minor);
            let by_extension = || ways.iter().find(|way| least(way) <= minor);
            let Some(way) = ways.iter().find(is_core).or_else(by_extension) else { continue };
            vulkan
                .extensions
                .extend(way.extension.filter(|_| !is_core(&way)).map(|(name, _)| name));
            match way.needs {
                Need::Nothing => {}
                Need::Feature(name) => _ = vulkan.features.insert(name),
                Need::Property(name) => _ = vulkan.properties.insert(name),
            }
        }
        Self { version: format!("1.{minor}"), ..vulkan }
    }
}

/// What Vulkan's rules ask for and no capability declares.
fn beyond_capabilities(module: &Module) -> Vec<Vec<Way>> {
    let of_instruction = |it: Instruction| match (it.opcode(), it.operand_words()) {
        (Opcode::ExecutionModeId, &[_, mode, ..]) if mode == ExecutionMode::LocalSizeId.0 => {
            Some(LOCAL_SIZE_ID)
        }
        (Opcode::Variable, &[class, _]) if class == StorageClass::Workgroup.0 => {
            Some(ZEROED_SHARED_MEMORY)
        }
        (opcode, _) if opcode.row()?.class == Some(Class::NonUniform) => {
            let values = it.ids().chain(it.result_id());
            let mut numbers = values.filter_map(|id| number_type(module, id));
            let is_extended = |ty: NumberType| match ty {
                NumberType::Integer { bits, .. } => bits != 32,
                NumberType::Float(format) => format.bits == 16,
            };
            numbers.any(is_extended).then_some(EXTENDED_SUBGROUP_TYPES)
        }
        _ => None,
    };
    let version = (module.version().minor == 4).then_some(SPIRV_1_4);
    module.instructions().filter_map(of_instruction).chain(version).map(|way| vec![way]).collect()
}

/// Some capabilities have a feature for each width of float, or for each kind of memory that an
/// atomic works on. Such a capability needs each feature that the module's instructions call for.
fn by_use(module: &Module, capability: Capability, ways: Vec<Way>) -> Vec<Vec<Way>> {
    if ways.len() == 1 {
        return vec![ways];
    }
    let name = capability.to_string();
    let needs_it = |it: Instruction| {
        it.opcode().row().is_some_and(|row| row.capabilities.contains(&capability))
    };
    let word_in_feature = |it: Instruction| match (it.opcode(), it.operand_words()) {
        (Opcode::ExecutionMode, &[_, mode, bits]) => {
            (ExecutionMode(mode).name() == Some(&name)).then(|| format!("Float{bits}"))
        }
        (Opcode::FmaKHR, &[value, ..]) if needs_it(it) => {
            Some(format!("Float{}", number_type(module, value)?.bits()))
        }
        (opcode, &[pointer, ..]) if opcode.row()?.class == Some(Class::Atomic) => {
            let value = it.result_id().or(it.ids().last())?;
            let is_served = match number_type(module, value)? {
                NumberType::Integer { bits, .. } => name == format!("Int{bits}Atomics"),
                NumberType::Float(it) if !name.contains(&it.bits.to_string()) => false,
                NumberType::Float(_) => needs_it(it),
            };
            let class = type_of(module, pointer)?.operand_words().first();
            is_served.then_some(match StorageClass(*class?) {
                StorageClass::Workgroup => "Shared".into(),
                StorageClass::Image => "Image".into(),
                _ => "Buffer".into(),
            })
        }
        _ => None,
    };
    let words: BTreeSet<String> = module.instructions().filter_map(word_in_feature).collect();
    let is_called_for = |way: &&Way| match way.needs {
        Need::Feature(name) | Need::Property(name) => words.iter().any(|word| name.contains(word)),
        Need::Nothing => false,
    };
    let each: Vec<_> = ways.iter().filter(is_called_for).map(|&way| vec![way]).collect();
    if each.is_empty() { vec![ways] } else { each }
}

fn type_of(module: &Module, value: Id) -> Option<Instruction<'_>> {
    module.definition(module.definition(value)?.result_type()?)
}

/// The type of a number, or of the components of a vector.
fn number_type(module: &Module, value: Id) -> Option<NumberType> {
    let ty = type_of(module, value)?;
    match ty.opcode() {
        Opcode::TypeVector => NumberType::declared_by(module.definition(ty.operand_words()[0])?),
        _ => NumberType::declared_by(ty),
    }
}
