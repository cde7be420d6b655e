//! The compiler from outside: what its code computes, what it declares, and what it refuses.

mod errors;
mod limits;
mod modules;
mod preprocessor;
mod values;

use std::sync::Arc;

use spirula_base::{Error, Result};
use spirula_glsl::{Compiled, Include, Includes, Options, Target};

/// Files to include, by name.
struct Files(Vec<(&'static str, String)>);

impl Includes for Files {
    fn find(&self, include: Include) -> std::io::Result<Option<(String, Vec<u8>)>> {
        let file = self.0.iter().find(|(name, _)| *name == include.name);
        Ok(file.map(|(name, text)| (name.to_string(), text.clone().into_bytes())))
    }
}

fn options(files: &[(&'static str, &str)]) -> Options {
    let files = files.iter().map(|&(name, text)| (name, text.to_owned())).collect();
    Options { includes: Arc::new(Files(files)), target: Target::vulkan(3), ..Options::default() }
}

/// Compiles what follows `#version 460`, which starts on line 2.
fn compile(text: &str) -> Result<Compiled> {
    spirula_glsl::compile("k.comp", format!("#version 460\n{text}").as_bytes(), &options(&[]))
}

/// `#extension` lines for names without their `GL_`.
fn enable(extensions: &str) -> String {
    extensions.split_whitespace().map(|name| format!("#extension GL_{name} : require\n")).collect()
}

#[track_caller]
fn refusal(text: &str) -> Error {
    compile(text).err().unwrap_or_else(|| panic!("this compiles:\n{text}"))
}
