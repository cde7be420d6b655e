//! Keywords.

use crate::extension::{self as ext, Extensions};
use crate::types::Type;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Word {
    Identifier,
    Type(Type),
    Template(Template),
    Storage(Storage),
    Flag(Flag),
    Bool(bool),
    Layout,
    Precision,
    Struct,
    If,
    Else,
    Switch,
    Case,
    Default,
    For,
    While,
    Do,
    Break,
    Continue,
    Return,
    SpirvType,
    SpirvInstruction,
    SpirvStorageClass,
    /// With whether its operands are ids.
    SpirvDecorate(bool),
    SpirvExecutionMode(bool),
    Reserved,
    /// Belongs to what this compiler leaves out, which the text names.
    Unsupported(&'static str),
}

/// A type that takes parameters in angle brackets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Template {
    Vector,
    CoopVector,
    CoopMatrix,
    /// With the first letter of its name, which says what kind of component it has.
    NvMatrix(u8),
    TensorLayout,
    TensorView,
    Tensor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    In,
    Out,
    InOut,
    Uniform,
    Buffer,
    Shared,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flag {
    Const,
    Precise,
    /// `lowp`, `mediump` or `highp`. Everything is computed in full precision.
    Precision,
    Coherent,
    DeviceCoherent,
    QueueFamilyCoherent,
    WorkgroupCoherent,
    SubgroupCoherent,
    NonPrivate,
    Volatile,
    Restrict,
    ReadOnly,
    WriteOnly,
    NonTemporal,
    NonUniform,
    ByReference,
    Literal,
}

/// What a name means once one of the extensions is enabled. Until then it is an identifier.
pub fn word(name: &str) -> (Word, Extensions) {
    let flag = |flag, extensions| (Word::Flag(flag), extensions);
    let template = |template, extensions| (Word::Template(template), extensions);
    match name {
        "devicecoherent" => flag(Flag::DeviceCoherent, ext::MEMORY_SCOPES),
        "queuefamilycoherent" => flag(Flag::QueueFamilyCoherent, ext::MEMORY_SCOPES),
        "workgroupcoherent" => flag(Flag::WorkgroupCoherent, ext::MEMORY_SCOPES),
        "subgroupcoherent" => flag(Flag::SubgroupCoherent, ext::MEMORY_SCOPES),
        "nonprivate" => flag(Flag::NonPrivate, ext::MEMORY_SCOPES),
        "nontemporal" => flag(Flag::NonTemporal, ext::NONTEMPORAL),
        "nonuniformEXT" => flag(Flag::NonUniform, ext::NONUNIFORM),
        "spirv_by_reference" => flag(Flag::ByReference, ext::INTRINSICS),
        "spirv_literal" => flag(Flag::Literal, ext::INTRINSICS),
        "spirv_type" => (Word::SpirvType, ext::INTRINSICS),
        "spirv_instruction" => (Word::SpirvInstruction, ext::INTRINSICS),
        "spirv_storage_class" => (Word::SpirvStorageClass, ext::INTRINSICS),
        "spirv_decorate" | "spirv_decorate_string" => (Word::SpirvDecorate(false), ext::INTRINSICS),
        "spirv_decorate_id" => (Word::SpirvDecorate(true), ext::INTRINSICS),
        "spirv_execution_mode" => (Word::SpirvExecutionMode(false), ext::INTRINSICS),
        "spirv_execution_mode_id" => (Word::SpirvExecutionMode(true), ext::INTRINSICS),
        "vector" => template(Template::Vector, ext::LONG_VECTOR),
        "coopvecNV" => template(Template::CoopVector, ext::NV_VECTOR),
        "coopmat" => template(Template::CoopMatrix, ext::MATRIX),
        "fcoopmatNV" => template(Template::NvMatrix(b'f'), ext::NV_MATRIX),
        "icoopmatNV" => template(Template::NvMatrix(b'i'), ext::NV_INTEGER_MATRIX),
        "ucoopmatNV" => template(Template::NvMatrix(b'u'), ext::NV_INTEGER_MATRIX),
        "tensorLayoutNV" => template(Template::TensorLayout, ext::NV_MATRIX2),
        "tensorViewNV" => template(Template::TensorView, ext::NV_MATRIX2),
        "tensorARM" => template(Template::Tensor, ext::TENSORS),
        _ => match Type::named(name) {
            Some((ty, extensions)) => (Word::Type(ty), extensions),
            None => (core_word(name), ext::NONE),
        },
    }
}

fn core_word(name: &str) -> Word {
    match name {
        "void" => Word::Type(Type::Void),
        "true" => Word::Bool(true),
        "false" => Word::Bool(false),
        "in" => Word::Storage(Storage::In),
        "out" => Word::Storage(Storage::Out),
        "inout" => Word::Storage(Storage::InOut),
        "uniform" => Word::Storage(Storage::Uniform),
        "buffer" => Word::Storage(Storage::Buffer),
        "shared" => Word::Storage(Storage::Shared),
        "const" => Word::Flag(Flag::Const),
        "precise" => Word::Flag(Flag::Precise),
        "lowp" | "mediump" | "highp" => Word::Flag(Flag::Precision),
        "coherent" => Word::Flag(Flag::Coherent),
        "volatile" => Word::Flag(Flag::Volatile),
        "restrict" => Word::Flag(Flag::Restrict),
        "readonly" => Word::Flag(Flag::ReadOnly),
        "writeonly" => Word::Flag(Flag::WriteOnly),
        "layout" => Word::Layout,
        "precision" => Word::Precision,
        "struct" => Word::Struct,
        "if" => Word::If,
        "else" => Word::Else,
        "switch" => Word::Switch,
        "case" => Word::Case,
        "default" => Word::Default,
        "for" => Word::For,
        "while" => Word::While,
        "do" => Word::Do,
        "break" => Word::Break,
        "continue" => Word::Continue,
        "return" => Word::Return,
        "attribute" | "varying" | "centroid" | "flat" | "smooth" | "noperspective" | "patch"
        | "sample" | "invariant" | "discard" => Word::Unsupported("other stages than compute"),
        "atomic_uint" | "subroutine" => Word::Unsupported("the features that Vulkan lacks"),
        "rayQueryEXT" | "accelerationStructureEXT" => Word::Unsupported("ray queries"),
        "sampler" | "samplerShadow" => Word::Unsupported("images and samplers"),
        "common" | "partition" | "active" | "asm" | "class" | "union" | "enum" | "typedef"
        | "template" | "this" | "resource" | "goto" | "inline" | "noinline" | "public"
        | "static" | "extern" | "external" | "interface" | "long" | "short" | "half" | "fixed"
        | "unsigned" | "superp" | "input" | "output" | "hvec2" | "hvec3" | "hvec4" | "fvec2"
        | "fvec3" | "fvec4" | "filter" | "sizeof" | "cast" | "namespace" | "using" => {
            Word::Reserved
        }
        _ if is_image_type(name) => Word::Unsupported("images and samplers"),
        _ => Word::Identifier,
    }
}

fn is_image_type(name: &str) -> bool {
    fn after<'a>(text: &'a str, prefixes: &[&str]) -> Option<&'a str> {
        prefixes.iter().find_map(|prefix| text.strip_prefix(prefix))
    }
    let kind = |text| after(text, &["image", "sampler", "texture"]);
    let rest = kind(name).or_else(|| kind(after(name, &["i64", "u64", "f16", "i", "u"])?));
    rest.and_then(|rest| after(rest, &["1D", "2D", "3D", "Cube", "Buffer"])).is_some_and(|rest| {
        let suffixes = ["Rect", "MS", "Array", "Shadow"];
        suffixes.iter().fold(rest, |rest, it| rest.strip_prefix(it).unwrap_or(rest)).is_empty()
    })
}
