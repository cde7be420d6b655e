//! Turns the source's names into identifiers that mean nothing to Metal, and that are all different.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::library::HELPERS;

const LONGEST: usize = 64;

/// C++'s words and Metal's, and what `using namespace metal` brings in.
const RESERVED: &str = include_str!("reserved.txt");
/// Metal has whole families of these.
const RESERVED_PREFIXES: [&str; 34] = [
    "FLT_",
    "HALF_",
    "BFLT_",
    "DBL_",
    "M_",
    "METAL_",
    "CHAR_",
    "SCHAR_",
    "UCHAR_",
    "SHRT_",
    "USHRT_",
    "INT_",
    "UINT_",
    "LONG_",
    "ULONG_",
    "FP_",
    "HUGE_",
    "aliased_",
    "atomic_",
    "gl_",
    "make_",
    "memory_order",
    "pack_",
    "packed_",
    "quad_",
    "simd_",
    "simdgroup_",
    "texture",
    "depth2d",
    "depthcube",
    "thread_scope",
    "threadgroup_",
    "unpack_",
    "vector_",
];
/// Each also names vectors and matrices, as in `half4` and `float3x2`.
const SCALARS: [&str; 16] = [
    "bool", "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "half", "bfloat",
    "float", "double", "llong", "ullong", "quad",
];

pub struct Names {
    reserved: FxHashSet<&'static str>,
    of_module: FxHashSet<String>,
    of_function: FxHashSet<String>,
    /// Those of every function so far, which a type that is named later must not have.
    of_any_function: FxHashSet<String>,
    /// The last number that was put after each stem, in this function.
    numbers: FxHashMap<String, u32>,
    /// The same, outside functions.
    module_numbers: FxHashMap<String, u32>,
}

impl Names {
    pub fn new() -> Self {
        let (of_module, of_function, of_any_function, numbers, module_numbers) = Default::default();
        let reserved = RESERVED.split_whitespace().chain(HELPERS.map(|(name, _)| name)).collect();
        Self { reserved, of_module, of_function, of_any_function, numbers, module_numbers }
    }

    pub fn start_function(&mut self) {
        self.of_function.clear();
        self.numbers.clear();
    }

    pub fn in_module(&mut self, wanted: Option<&str>, otherwise: &str) -> String {
        let stem = self.stem(wanted, otherwise);
        let number = self.module_numbers.entry(stem.clone()).or_default();
        let name = first_free(&stem, number, |it| {
            self.of_module.contains(it) || self.of_any_function.contains(it)
        });
        self.of_module.insert(name.clone());
        name
    }

    pub fn in_function(&mut self, wanted: Option<&str>, otherwise: &str) -> String {
        let stem = self.stem(wanted, otherwise);
        let number = self.numbers.entry(stem.clone()).or_default();
        let name = first_free(&stem, number, |it| {
            self.of_module.contains(it) || self.of_function.contains(it)
        });
        self.of_function.insert(name.clone());
        self.of_any_function.insert(name.clone());
        name
    }

    /// For the members of one struct, none of which may hide one of their `types`.
    pub fn of_members<'a>(
        &self,
        wanted: impl Iterator<Item = Option<&'a str>>,
        types: &str,
    ) -> Vec<String> {
        let mut taken: FxHashSet<_> = words(types).map(str::to_owned).collect();
        let mut numbers = FxHashMap::default();
        let name = |(index, wanted)| {
            let stem = self.stem(wanted, &format!("m{index}"));
            let name = first_free(&stem, numbers.entry(stem.clone()).or_default(), |it| {
                taken.contains(it)
            });
            taken.insert(name.clone());
            name
        };
        wanted.enumerate().map(name).collect()
    }

    /// Only letters, digits and single underscores between them. glslang puts a signature after a
    /// function's name.
    fn stem(&self, wanted: Option<&str>, otherwise: &str) -> String {
        let wanted = wanted.and_then(|name| name.split('(').next()).unwrap_or_default();
        let pieces =
            wanted.split(|it: char| !it.is_ascii_alphanumeric()).filter(|it| !it.is_empty());
        let mut stem = pieces.collect::<Vec<_>>().join("_");
        stem.truncate(LONGEST);
        let stem = stem.trim_end_matches('_');
        let is_type = |scalar| {
            stem.strip_prefix(scalar).is_some_and(|rest: &str| {
                rest.len() <= 3 && rest.bytes().all(|it| b"123468x".contains(&it))
            })
        };
        match stem.chars().next() {
            None => otherwise.to_owned(),
            Some('0'..='9') => format!("{otherwise}_{stem}"),
            _ if RESERVED_PREFIXES.iter().any(|it| stem.starts_with(it)) => format!("my_{stem}"),
            _ if self.reserved.contains(stem) || SCALARS.into_iter().any(is_type) => {
                format!("{stem}_")
            }
            _ => stem.to_owned(),
        }
    }
}

fn first_free(stem: &str, number: &mut u32, is_taken: impl Fn(&str) -> bool) -> String {
    loop {
        *number += 1;
        let name = if *number == 1 {
            stem.to_owned()
        } else {
            format!("{}_{number}", stem.trim_end_matches('_'))
        };
        if !is_taken(&name) {
            return name;
        }
    }
}

/// The identifiers and numbers in a piece of code.
pub fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|it: char| !it.is_ascii_alphanumeric() && it != '_')
}
