//! Literals, and the declarations of tables and function constants.

use spirula_base::{Error, FloatFormat};
use spirula_ir::{Constant, ConstantId, ConstantKind, GlobalId, Scalar, Type, TypeId};

use super::Printer;
use super::code::{Code, Form, Level, list};
use crate::FunctionConstant;
use crate::passes::layout::tile_element;

/// From here on an unsigned number is more likely a mask than a count.
const LEAST_IN_HEXADECIMAL: u64 = 1 << 16;
const MOST_FUNCTION_CONSTANTS: u32 = 1 << 16;
const LINE_WIDTH: usize = 100;

impl Printer<'_> {
    pub fn constant(&mut self, id: ConstantId) -> Code {
        let Constant { ty, kind } = self.context.constants[id].clone();
        let parts = match kind {
            ConstantKind::Scalar(bits) => {
                return Code { form: Form::Constant(id), ..self.literal(ty, bits) };
            }
            ConstantKind::Spec { id: index, default } => {
                return self.function_constant(id, index, default);
            }
            ConstantKind::Null | ConstantKind::Undef => return self.zero(ty),
            ConstantKind::Opaque(opaque) => match opaque.composite_parts() {
                Some(parts) => parts,
                None => {
                    return Code::primary(
                        self.lacks(format!("{} in a constant", opaque.opcode)),
                        ty,
                    );
                }
            },
            _ => self.parts_of(id),
        };
        if self.scalar(ty).is_none() && parts.iter().all(|&part| self.is_zero(part)) {
            return self.zero(ty);
        }
        let is_splat = self.scalar(ty).is_some() && parts.windows(2).all(|pair| pair[0] == pair[1]);
        let parts = &parts[..if is_splat { 1 } else { parts.len() }];
        let parts: Vec<_> = parts.iter().map(|&part| self.constant(part)).collect();
        Code { form: Form::Constant(id), ..self.composite(ty, &parts) }
    }

    fn is_zero(&self, id: ConstantId) -> bool {
        match &self.context.constants[id].kind {
            ConstantKind::Scalar(0) | ConstantKind::Null => true,
            ConstantKind::Splat(part) => self.is_zero(*part),
            ConstantKind::Composite(parts) => parts.iter().all(|&part| self.is_zero(part)),
            _ => false,
        }
    }

    fn parts_of(&mut self, id: ConstantId) -> Vec<ConstantId> {
        let count = self.context.types.part_count(self.context.constants[id].ty).unwrap_or(0);
        (0..count).filter_map(|index| self.context.constant_part(id, index)).collect()
    }

    /// The same bits as integers of another sign.
    pub fn respelt(&mut self, id: ConstantId, ty: TypeId) -> Option<ConstantId> {
        if let Some(bits) = self.context.bits(id) {
            return Some(self.context.constant(ty, bits));
        }
        let element = self.context.types.part(ty, 0)?;
        let parts = self
            .parts_of(id)
            .into_iter()
            .map(|part| self.respelt(part, element))
            .collect::<Option<_>>()?;
        Some(self.context.constants.intern(ty, ConstantKind::Composite(parts)))
    }

    /// From parts of exactly the right types. One fills a vector or a `simdgroup_matrix`.
    pub fn composite(&mut self, ty: TypeId, parts: &[Code]) -> Code {
        match (tile_element(&self.context.types, ty), &self.context.types[ty]) {
            (Some(element), _) => Code::call(
                &format!("make_filled_simdgroup_matrix<{}, 8, 8>", self.type_name(element)),
                parts,
                ty,
            ),
            (_, Type::Vector { .. } | Type::Matrix { .. }) => {
                Code::call(&self.type_name(ty), parts, ty)
            }
            _ => Code::primary(format!("{}{{{}}}", self.type_name(ty), list(parts)), ty),
        }
    }

    pub fn zero(&mut self, ty: TypeId) -> Code {
        let types = &self.context.types;
        match (tile_element(types, ty), &types[ty]) {
            (Some(element), _) | (_, &Type::Vector { element, .. }) => {
                let zero = self.zero(element);
                self.composite(ty, &[zero])
            }
            (_, &Type::Matrix { column, count }) => {
                let columns = vec![self.zero(column); count.fixed().unwrap_or(0) as usize];
                self.composite(ty, &columns)
            }
            _ if types.scalar(ty).is_some() => self.literal(ty, 0),
            _ => self.composite(ty, &[]),
        }
    }

    fn literal(&mut self, ty: TypeId, bits: u64) -> Code {
        let name = self.type_name(ty);
        let text = match self.context.types[ty] {
            Type::Bool => (bits != 0).to_string(),
            Type::Pointer { .. } => format!("reinterpret_cast<{name}>({bits}ul)"),
            Type::Int { bits: width @ (8 | 16), signed } => {
                format!(
                    "{name}({})",
                    if signed { Scalar::Int(width).signed(bits) } else { bits as i64 }
                )
            }
            Type::Int { bits: width, signed } => integer(bits, width, signed),
            Type::Float(format) => float(bits, format, &name),
            _ => name,
        };
        Code {
            level: if text.starts_with('-') { Level::Unary } else { Level::Primary },
            ..Code::primary(text, ty)
        }
    }

    /// Declares it when it is first met. Several constants may have one index, and other defaults.
    fn function_constant(&mut self, id: ConstantId, index: u32, default: u64) -> Code {
        let ty = self.context.constants[id].ty;
        if let Some(name) = self.function_constants.get(&id) {
            return Code::primary(name.clone(), ty);
        } else if index >= MOST_FUNCTION_CONSTANTS {
            let error =
                Error::unsupported(format!("Metal lacks a function constant of index {index}"));
            self.refuse(error.with_help(format!("fix its value with --spec {index}=VALUE")));
            return self.zero(ty);
        }
        let wanted = self.context.constants.names.get(&id).map(String::as_str);
        let (name, type_name) =
            (self.names.in_module(wanted, &format!("constant{index}")), self.type_name(ty));
        let given = match self.host.function_constants.iter().find(|it| it.index == index) {
            Some(first) => first.name.clone(),
            None => {
                let given = self.names.in_module(Some(&format!("{name}_given")), "");
                self.constants +=
                    &format!("constant {type_name} {given} [[function_constant({index})]];\n");
                self.host.function_constants.push(FunctionConstant {
                    index,
                    name: given.clone(),
                    ty: type_name.clone(),
                });
                given
            }
        };
        let default = self.literal(ty, default).text;
        self.constants += &format!(
            "constant {type_name} {name} = is_function_constant_defined({given}) ? {given} : {default};\n"
        );
        self.function_constants.insert(id, name.clone());
        Code::primary(name, ty)
    }

    pub fn declare_table(&mut self, global: GlobalId) {
        let (name, ty) = (self.globals[&global].clone(), self.context.contents(global).1);
        let Some(contents) = self.context.globals[global].initializer else {
            self.type_name(ty);
            return;
        };
        let declaration = self.declaration(ty, "constant", &name);
        if self.is_unlisted(contents) {
            self.constants += &format!("{declaration} = {{}};\n");
            return;
        }
        let mut lines = vec![String::from("   ")];
        for part in self.parts_of(contents) {
            let item = format!(" {},", self.braced(part));
            match lines.last_mut().filter(|line| line.len() + item.len() <= LINE_WIDTH) {
                Some(line) => *line += &item,
                None => lines.push(format!("   {item}")),
            }
        }
        self.constants += &format!("{declaration} = {{\n{}\n}};\n", lines.join("\n"));
    }

    /// Whether the kernel gives it without its parts, of which it may then have any number.
    fn is_unlisted(&self, id: ConstantId) -> bool {
        matches!(self.context.constants[id].kind, ConstantKind::Null | ConstantKind::Undef)
    }

    /// As the initializer of a twin, all of whose composites but vectors of numbers are aggregates.
    fn braced(&mut self, id: ConstantId) -> String {
        let ty = self.context.constants[id].ty;
        match (self.scalar(ty), self.context.types.part_count(ty)) {
            (None | Some(Scalar::Bool), Some(_)) if self.is_unlisted(id) => "{}".into(),
            (None | Some(Scalar::Bool), Some(_)) => {
                let parts: Vec<_> =
                    self.parts_of(id).into_iter().map(|part| self.braced(part)).collect();
                format!("{{{}}}", parts.join(", "))
            }
            _ => self.constant(id).text,
        }
    }
}

fn integer(bits: u64, width: u8, signed: bool) -> String {
    let (value, long) = (Scalar::Int(width).signed(bits), if width == 64 { "l" } else { "" });
    match signed {
        // Its magnitude is no literal of this type.
        true if bits == 1 << (width - 1) => format!("({}{long} - 1)", value + 1),
        true => format!("{value}{long}"),
        false if bits >= LEAST_IN_HEXADECIMAL => format!("{bits:#X}u{long}"),
        false => format!("{bits}u{long}"),
    }
}

fn float(bits: u64, format: FloatFormat, name: &str) -> String {
    let value = format.decode(bits) as f32;
    let single = match value {
        f32::INFINITY => "INFINITY".to_owned(),
        f32::NEG_INFINITY => "-INFINITY".to_owned(),
        _ if value.is_nan() && format == FloatFormat::F32 => {
            return format!("as_type<float>({bits:#X}u)");
        }
        _ if value.is_nan() => return format!("as_type<{name}>(ushort({bits:#X}))"),
        _ => format!("{value:?}f"),
    };
    if format == FloatFormat::F32 { single } else { format!("{name}({single})") }
}
