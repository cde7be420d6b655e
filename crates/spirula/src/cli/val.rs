//! `spirula val`: checks a module against the rules of SPIR-V and Vulkan.

use std::collections::BTreeMap;
use std::path::PathBuf;

use clap::Args;
use serde_json::{Value, json};
use spirula_base::{Error, Result};
use spirula_ir::Type;
use spirula_spirv::{AssembleOptions, BlockLayout, Decoration, Environment, Finding, Id, Limits};
use spirula_spirv::{Module, NumberType, Opcode, ValidateOptions, Validation};

use super::source_flags::SourceFlags;
use super::{STATUSES, flag_syntax, module_file, output, status_of};
use crate::Compiler;

#[derive(Args)]
#[command(version, after_help = STATUSES, args_override_self = true)]
pub struct Validate {
    /// GLSL, LLVM IR, a binary, assembly or a glslang listing; - is standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Whose rules apply: vulkan1.0 to vulkan1.4, spv1.0 to spv1.6 and so on
    #[arg(long, value_name = "ENV", default_value_t)]
    target_env: Environment,
    /// Validate with these specialization constants, by id or name, and the others' defaults
    #[arg(long, value_name = "ID=VALUE")]
    spec: Vec<String>,
    /// Print one JSON object on standard output, and nothing else there
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    source: SourceFlags,
    #[command(flatten)]
    relaxations: Relaxations,
    #[command(flatten)]
    limits: LimitFlags,
}

#[derive(Args)]
#[command(next_help_heading = "Relaxed rules")]
struct Relaxations {
    /// Align a vector only to its components (the default from Vulkan 1.1)
    #[arg(long)]
    relax_block_layout: bool,
    /// Lay out uniform buffers as storage buffers are
    #[arg(long)]
    uniform_buffer_standard_layout: bool,
    /// Align everything in buffers and push constants only to its scalars
    #[arg(long)]
    scalar_block_layout: bool,
    /// The same for blocks in workgroup memory
    #[arg(long)]
    workgroup_scalar_block_layout: bool,
    /// Take any offsets and strides
    #[arg(long)]
    skip_block_layout: bool,
    /// Let variables hold, and functions return, logical pointers
    #[arg(long)]
    relax_logical_pointer: bool,
    /// Let a store's struct be another type with the same members
    #[arg(long)]
    relax_struct_store: bool,
    /// Allow LocalSizeId before Vulkan 1.3
    #[arg(long)]
    allow_localsizeid: bool,
    /// Allow the image operand Offset outside gathers
    #[arg(long)]
    allow_offset_texture_operand: bool,
    /// Allow bit fields and counts on integers of any width in Vulkan
    #[arg(long)]
    allow_vulkan_32_bit_bitwise: bool,
    /// Allow what HLSL compilers emit before legalization
    #[arg(long)]
    before_hlsl_legalization: bool,
}

macro_rules! limit_flags {
    ($($flag:ident $field:ident $help:literal,)*) => {
        #[derive(Args)]
        #[command(next_help_heading = "Limits")]
        struct LimitFlags {
            $(
                #[arg(long, value_name = "N", help = $help, default_value_t = Limits::default().$field)]
                $flag: u32,
            )*
        }

        impl LimitFlags {
            fn limits(&self) -> Limits {
                Limits { $($field: self.$flag),* }
            }
        }
    };
}

limit_flags! {
    max_struct_members struct_members "Members of a struct",
    max_struct_depth struct_depth "Nesting of structs",
    max_local_variables local_variables "Variables of a function",
    max_global_variables global_variables "Global variables",
    max_switch_branches switch_branches "Cases of a switch",
    max_function_args function_arguments "Parameters of a function",
    max_control_flow_nesting_depth control_flow_depth "Nesting of control flow",
    max_access_chain_indexes access_chain_indexes "Indexes of an access chain",
    max_id_bound id_bound "The bound on ids",
}

impl Validate {
    pub fn execute(self) -> Result<u8> {
        let (status, object) = match self.validate() {
            Ok(Validation { warnings, unchecked }) => {
                warnings.iter().for_each(|warning| output::warning(&warning.error));
                unchecked
                    .iter()
                    .for_each(|rules| output::remark(format_args!("note: not checked: {rules}")));
                let warnings: Vec<_> =
                    warnings.iter().map(|it| failure(it)["error"].take()).collect();
                (0, json!({ "ok": true, "warnings": warnings, "unchecked": unchecked }))
            }
            Err(finding) => {
                output::error(&finding.error);
                (status_of(&finding.error), failure(&finding))
            }
        };
        if self.json { output::json(&object).map(|()| status) } else { Ok(status) }
    }

    fn validate(&self) -> Result<Validation, Box<Finding>> {
        let options = self.options();
        let spirv = Some(options.environment.version);
        let compiler = Compiler { spirv, ..self.source.compiler() };
        let (mut module, _) = module_file::read(&self.file, AssembleOptions::default(), &compiler)?;
        module.assume_version(options.environment.version);
        let constants = spec_constants(&module);
        if !self.spec.is_empty() {
            return module.validate_specialized(&options, &self.chosen(&module, &constants)?);
        }
        let mut validation = module.validate(&options)?;
        if !constants.is_empty()
            && let Err(mut finding) = module.validate_specialized(&options, &BTreeMap::new())
        {
            validation.warnings.retain(|old| old.error.place() != finding.error.place());
            finding.error = finding
                .error
                .with_note("so the kernel cannot be dispatched with its default constants")
                .with_help("choose others with --spec ID=VALUE");
            validation.warnings.push(*finding);
        }
        Ok(validation)
    }

    fn options(&self) -> ValidateOptions {
        let relaxed = &self.relaxations;
        ValidateOptions {
            environment: self.target_env,
            layout: BlockLayout {
                relaxed: relaxed.relax_block_layout,
                uniform_standard: relaxed.uniform_buffer_standard_layout,
                scalar: relaxed.scalar_block_layout,
                workgroup_scalar: relaxed.workgroup_scalar_block_layout,
                skip: relaxed.skip_block_layout,
            },
            limits: self.limits.limits(),
            relax_logical_pointer: relaxed.relax_logical_pointer,
            relax_struct_store: relaxed.relax_struct_store,
            before_hlsl_legalization: relaxed.before_hlsl_legalization,
            allow_local_size_id: relaxed.allow_localsizeid,
            allow_offset_texture_operand: relaxed.allow_offset_texture_operand,
            allow_any_bitwise_width: relaxed.allow_vulkan_32_bit_bitwise,
        }
    }

    /// The bits that `--spec` gives each `SpecId`.
    fn chosen(&self, module: &Module, constants: &BTreeMap<Id, u32>) -> Result<BTreeMap<u32, u64>> {
        let mut chosen = BTreeMap::new();
        for text in &self.spec {
            for (key, value) in flag_syntax::spec(text)? {
                let names = module.instructions().filter(|it| it.opcode() == Opcode::Name);
                let mut named =
                    names.filter(|it| it.string().is_some_and(|name| name.to_string() == key));
                let number = key.parse().ok().or_else(|| {
                    named.find_map(|it| constants.get(&it.operand_words()[0]).copied())
                });
                let missing = || format!("the module has no specialization constant `{key}`");
                let number = number.ok_or_else(|| Error::usage(missing()))?;
                let mut ids = constants.iter().filter(|it| *it.1 == number).peekable();
                if ids.peek().is_none() {
                    output::warning(missing());
                }
                for ty in ids.filter_map(|(&id, _)| scalar_type(module, id)) {
                    let unsuited = || {
                        Error::usage(format!(
                            "{value} does not suit the type of specialization constant {number}"
                        ))
                    };
                    chosen.insert(number, value.bits(&ty).ok_or_else(unsuited)?);
                }
            }
        }
        Ok(chosen)
    }
}

/// The `SpecId` of each id that has one.
fn spec_constants(module: &Module) -> BTreeMap<Id, u32> {
    let decorations = module.instructions().filter(|it| it.opcode() == Opcode::Decorate);
    let numbered = decorations.filter_map(|decoration| match *decoration.operand_words() {
        [id, kind, number] if kind == Decoration::SpecId.0 => Some((id, number)),
        _ => None,
    });
    numbered.collect()
}

fn scalar_type(module: &Module, constant: Id) -> Option<Type> {
    let declaration = module.definition(module.definition(constant)?.result_type()?)?;
    match NumberType::declared_by(declaration) {
        Some(NumberType::Integer { bits: bits @ 1..=64, signed }) => {
            Some(Type::Int { bits: bits as u8, signed })
        }
        Some(NumberType::Float(format)) => Some(Type::Float(format)),
        _ => (declaration.opcode() == Opcode::TypeBool).then_some(Type::Bool),
    }
}

fn failure(Finding { error, instruction, source }: &Finding) -> Value {
    let mut object = output::failure(error);
    object["error"]["instruction"] = json!(instruction);
    object["error"]["source"] =
        json!(source.as_ref().map(|it| json!({ "file": it.file, "line": it.line })));
    object
}
