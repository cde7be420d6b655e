//! The functions that the output defines, and the layout of a slice.
//!
//! Elements are dealt to the work-items in turn, row by row: element `e` is at index `e / size` of
//! work-item `e % size`. So where a row is as long as a sub-group, the lane is the column and the
//! index is the row. A slice whose last index has no element is padded.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use crate::matrix::Matrix;
use crate::tree::*;

pub struct Helpers<'m> {
    pub module: &'m Module,
    pub size: u32,
    /// Starts every new name, and no old one.
    pub prefix: String,
    pub bytes: u64,
    taken: FxHashSet<&'m str>,
    /// By name.
    functions: IndexMap<String, String>,
}

/// A function that visits each of a work-item's elements. Its parts may use `%i`, the index in the
/// slice, and the `%row` and `%column` of that element.
#[derive(Default)]
pub struct Loop {
    pub parameters: String,
    pub prologue: String,
    /// Instructions that set `%inside`. An element for which it is false is zero.
    pub test: Option<String>,
    /// Sets `%value`, if the function gives a slice.
    pub body: String,
    /// The last block of a body that has several.
    pub last_block: Option<&'static str>,
    /// Whether the body must run for padding too, as one that shuffles must.
    pub is_collective: bool,
    pub gives_nothing: bool,
}

impl<'m> Helpers<'m> {
    pub fn new(module: &'m Module, size: u32) -> Self {
        let taken: FxHashSet<_> = module.globals.values().map(|it| it.name.as_str()).collect();
        let locals =
            module.definitions().flat_map(|(_, it)| it.locals.values()).map(|it| &*it.name);
        let stems: FxHashSet<_> = locals
            .chain(taken.iter().copied())
            .filter_map(|it| Some(it.split_once('.')?.0))
            .collect();
        let mut prefixes =
            std::iter::once("slice".to_owned()).chain((2..).map(|it| format!("slice{it}")));
        let prefix = prefixes.find(|it| !stems.contains(it.as_str())).unwrap_or_default();
        Self { module, size, prefix, bytes: 0, taken, functions: IndexMap::new() }
    }

    pub fn length(&self, matrix: Matrix) -> u32 {
        matrix.elements().div_ceil(self.size)
    }

    pub fn is_even(&self, matrix: Matrix) -> bool {
        matrix.elements().is_multiple_of(self.size)
    }

    pub fn slice(&self, matrix: Matrix) -> String {
        format!("<{} x {}>", self.length(matrix), matrix.element)
    }

    /// Typed if the module's own pointers are.
    pub fn pointer(&self, pointee: &str, space: u32) -> String {
        show_pointer(self.module.mentions.has_only_typed_pointers.then(|| pointee.into()), space)
    }

    pub fn text(self) -> String {
        let (declarations, definitions): (Vec<_>, Vec<_>) =
            self.functions.into_values().partition(|it| it.starts_with("declare"));
        [definitions.join("\n\n"), declarations.join("\n")].join("\n\n")
    }

    /// The name of a helper. `write` gives its result type, its parameters and its instructions.
    pub fn define(&mut self, name: &str, write: impl FnOnce(&mut Self) -> [String; 3]) -> String {
        let name = spell_name('@', &format!("{}.{name}", self.prefix));
        if !self.functions.contains_key(&name) {
            let [result, parameters, body] = write(self);
            let header = format!(
                "define internal spir_func {result} {name}({parameters}) convergent nounwind"
            );
            self.bytes += body.len() as u64;
            self.functions.insert(name.clone(), format!("{header} {{\nentry:{body}\n}}"));
        }
        name
    }

    /// The start of a call to a built-in, which is declared unless the module has it.
    pub fn built_in(&mut self, result: Number, name: &str, parameters: &str) -> String {
        let (convention, attributes) = match name.starts_with("llvm.") {
            true => ("", ""),
            false => ("spir_func ", " convergent nounwind"),
        };
        let function = format!("{convention}{result} @{name}");
        if !self.taken.contains(name) {
            self.functions
                .insert(name.into(), format!("declare {function}({parameters}){attributes}"));
        }
        format!("call {function}")
    }

    fn lane(&mut self) -> String {
        let call = self.built_in(Number::I32, "_Z40__spirv_BuiltInSubgroupLocalInvocationIdv", "");
        format!("\n  %lane = {call}()")
    }

    fn cell(&self, matrix: Matrix) -> String {
        let (size, columns) = (self.size, matrix.columns);
        format!(
            "
  %first = mul i32 %i, {size}
  %element = add i32 %first, %lane
  %row = udiv i32 %element, {columns}
  %column = urem i32 %element, {columns}"
        )
    }

    /// A helper that gives, or only visits, a slice of `matrix`.
    pub fn define_loop(
        &mut self,
        name: &str,
        matrix: Matrix,
        write: impl FnOnce(&mut Self) -> Loop,
    ) -> String {
        self.define(name, |helpers| {
            let it = write(helpers);
            let (slice, element, length) =
                (helpers.slice(matrix), matrix.element, helpers.length(matrix));
            let (lane, cell, elements) = (helpers.lane(), helpers.cell(matrix), matrix.elements());
            let exists = format!("\n  %exists = icmp ult i32 %element, {elements}");
            let (test, condition) = match (it.test, helpers.is_even(matrix) || it.is_collective) {
                (None, true) => (String::new(), None),
                (None, false) => (exists, Some("%exists")),
                (Some(test), true) => (test, Some("%inside")),
                (Some(test), false) => {
                    (test + &exists + "\n  %wanted = and i1 %exists, %inside", Some("%wanted"))
                }
            };
            let (branch, skipped) = match condition {
                Some(condition) => (
                    format!("i1 {condition}, label %body, label %next"),
                    ", [ zeroinitializer, %loop ]",
                ),
                None => ("label %body".into(), ""),
            };
            let last = it.last_block.unwrap_or("body");
            let [result, carried, gathered, returned] = match it.gives_nothing {
                true => ["void", "", "", "void"].map(String::from),
                false => [
                    slice.clone(),
                    format!("\n  %old = phi {slice} [ zeroinitializer, %entry ], [ %new, %next ]"),
                    format!(
                        "
  %own = phi {element} [ %value, %{last} ]{skipped}
  %new = insertelement {slice} %old, {element} %own, i32 %i"
                    ),
                    format!("{slice} %new"),
                ],
            };
            let Loop { parameters, prologue, body, .. } = it;
            let text = format!(
                "{prologue}{lane}
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %i.next, %next ]{carried}{cell}{test}
  br {branch}

body:{body}
  br label %next

next:{gathered}
  %i.next = add i32 %i, 1
  %more = icmp ult i32 %i.next, {length}
  br i1 %more, label %loop, label %exit

exit:
  ret {returned}"
            );
            [result, parameters, text]
        })
    }

    pub fn coordinate(&mut self, matrix: Matrix) -> String {
        self.define(&format!("coordinate.{}", matrix.columns), |helpers| {
            let body = helpers.lane()
                + &helpers.cell(matrix)
                + "
  %half = insertelement <2 x i32> undef, i32 %row, i32 0
  %both = insertelement <2 x i32> %half, i32 %column, i32 1
  ret <2 x i32> %both";
            ["<2 x i32>".into(), "i32 %i".into(), body]
        })
    }

    /// The length of a slice without its padding.
    pub fn own_length(&mut self, matrix: Matrix) -> String {
        self.define(&format!("length.{}", matrix.elements()), |helpers| {
            let (lane, size) = (helpers.lane(), helpers.size);
            let last = matrix.elements() + size - 1;
            let body = format!(
                "{lane}
  %rest = sub i32 {last}, %lane
  %length = udiv i32 %rest, {size}
  ret i32 %length"
            );
            ["i32".into(), String::new(), body]
        })
    }
}
