//! Pipelines: a shader, its choices and its buffers.

use std::collections::BTreeMap;

use spirula_base::{Error, Limit, Result, limit};
use spirula_ir::{Descriptor, Program};

use super::Parser;
use super::buffer::number;
use crate::data::Component;
use crate::script::{At, Binding, Pipeline, Stage};
use crate::words::Words;

/// A derived pipeline has those of its parent again.
const BINDINGS: Limit = limit(1 << 20, "bindings in all the pipelines of a script");

impl<'a> Parser<'a> {
    /// "PIPELINE" "compute" name content* "END"
    pub(super) fn pipeline(&mut self) -> Result<()> {
        let start = self.words.last;
        self.words.choice("pipeline type", &["compute"], "graphics ray_tracing raytracing")?;
        let name = self.pipelines.fresh(&mut self.words)?;
        self.contents(start, name, Pipeline::default())
    }

    /// "DERIVE_PIPELINE" name "FROM" name content* "END"
    pub(super) fn derived_pipeline(&mut self) -> Result<()> {
        let (start, name) = (self.words.last, self.pipelines.fresh(&mut self.words)?);
        self.words.expect("FROM")?;
        let parent = self.pipelines.find(&mut self.words)?;
        self.contents(start, name, self.script.pipelines[parent].clone())
    }

    fn contents(&mut self, start: At, name: &'a str, mut pipeline: Pipeline) -> Result<()> {
        const KNOWN: [&str; 4] = ["ATTACH", "BIND", "SUBGROUP", "SHADER_OPTIMIZATION"];
        self.words.end_command()?;
        while self.words.is_in_block(start)? {
            match self.words.choice("pipeline command", &KNOWN, "COMPILE_OPTIONS SET")? {
                "ATTACH" => pipeline.stage = Some(self.attach()?),
                "BIND" => self.bind(&mut pipeline)?,
                keyword => {
                    let (start, shader) = (self.words.last, self.shaders.find(&mut self.words)?);
                    let stage = pipeline.stage.as_mut().filter(|stage| stage.shader == shader);
                    let stage = stage.ok_or_else(|| Error::usage("this shader is not attached"))?;
                    while self.words.is_in_block(start)? {
                        match keyword {
                            "SUBGROUP" => self.subgroup_setting(stage)?,
                            // No other pass changes what a shader computes.
                            _ => {
                                stage.clamps_indices |=
                                    self.words.word("a pass")? == "--graphics-robust-access"
                            }
                        }
                    }
                }
            }
            self.words.end_command()?;
        }
        if pipeline.stage.is_none() {
            self.words.last = start;
            return Err(Error::usage("this pipeline has no shader").with_help("ATTACH one"));
        }
        self.bindings += pipeline.bindings.values().map(|it| it.len() as u64).sum::<u64>();
        BINDINGS.check(self.bindings)?;
        self.pipelines.known.insert(name, self.script.pipelines.push(pipeline));
        Ok(())
    }

    /// "ATTACH" name ("TYPE" "compute")? ("ENTRY_POINT" name)? ("SPECIALIZE" integer "AS" type number)*
    fn attach(&mut self) -> Result<Stage> {
        let words = &mut self.words;
        let (at, shader) = (words.last, self.shaders.find(words)?);
        if words.eat("TYPE") {
            words.expect("compute")?;
        }
        let entry = if words.eat("ENTRY_POINT") { words.word("an entry point")? } else { "main" };
        let mut constants = BTreeMap::new();
        while words.eat("SPECIALIZE") {
            let id = words.integer("the id of a constant")?;
            words.expect("AS")?;
            let is_word = |ty: &Component| ty.bytes() == 4;
            let ty =
                words.take("int32, uint32 or float", |it| Component::named(it).filter(is_word))?;
            constants.insert(id, ty.encode(number(words, ty)?) as u32);
        }
        let entry = entry.to_owned();
        Ok(Stage { at, shader, entry, constants, subgroup_size: None, clamps_indices: false })
    }

    /// ("FULLY_POPULATED" | "VARYING_SIZE") ("on" | "off") | "REQUIRED_SIZE" (integer | "MIN" | "MAX")
    fn subgroup_setting(&mut self, stage: &mut Stage) -> Result<()> {
        let (words, known) =
            (&mut self.words, ["FULLY_POPULATED", "VARYING_SIZE", "REQUIRED_SIZE"]);
        if words.choice("subgroup setting", &known, "")? != "REQUIRED_SIZE" {
            // Subgroups are always filled in order, and are all of one size.
            return words.choice("value", &["on", "off"], "").map(drop);
        }
        let size = if words.eat("MIN") {
            *Program::SUBGROUP_SIZES.start()
        } else if words.eat("MAX") {
            *Program::SUBGROUP_SIZES.end()
        } else {
            words.integer("a subgroup size, MIN or MAX")?
        };
        stage.subgroup_size = Some(size);
        Program::check_subgroup_size(size)
    }

    /// "BIND" ("BUFFER" name | "BUFFER_ARRAY" name+) "AS"
    ///     ("push_constant" | kind "DESCRIPTOR_SET" integer "BINDING" integer ranges)
    fn bind(&mut self, pipeline: &mut Pipeline) -> Result<()> {
        const KINDS: [&str; 5] =
            ["storage", "uniform", "storage_dynamic", "uniform_dynamic", "push_constant"];
        const IMAGES: &str = "storage_image sampled_image combined_image_sampler storage_texel_buffer \
            uniform_texel_buffer color depth_stencil resolve";
        let words = &mut self.words;
        let refused = "SAMPLER SAMPLER_ARRAY ACCELERATION_STRUCTURE";
        let is_array = words.choice("resource", &["BUFFER", "BUFFER_ARRAY"], refused)? != "BUFFER";
        let mut bindings = Vec::new();
        while bindings.is_empty() || is_array && words.peek() != "AS" {
            bindings.push(Binding { buffer: self.buffers.find(words)?, offset: 0, range: None });
        }
        words.expect("AS")?;
        let kind = words.choice("buffer type", &KINDS, IMAGES)?;
        if let ("push_constant", [only]) = (kind, &bindings[..]) {
            pipeline.push = Some(only.buffer);
            return Ok(());
        }
        words.expect("DESCRIPTOR_SET")?;
        let set = words.integer("a descriptor set")?;
        words.expect("BINDING")?;
        let descriptor = Descriptor { set, binding: words.integer("a binding")? };
        self.ranges(&mut bindings, kind.ends_with("dynamic"))?;
        pipeline.bindings.insert(descriptor, bindings);
        Ok(())
    }

    /// ranges = ("OFFSET" integer+)? ("DESCRIPTOR_OFFSET" integer+)? ("DESCRIPTOR_RANGE" integer+)?
    fn ranges(&mut self, bindings: &mut [Binding], is_dynamic: bool) -> Result<()> {
        let words = &mut self.words;
        if is_dynamic {
            words.expect("OFFSET")?;
            add_offsets(words, bindings)?;
        }
        if words.eat("DESCRIPTOR_OFFSET") {
            add_offsets(words, bindings)?;
        }
        if words.eat("DESCRIPTOR_RANGE") {
            for binding in &mut *bindings {
                let is_whole = words.eat("-1");
                binding.range =
                    (!is_whole).then(|| words.integer("a range for each buffer")).transpose()?;
            }
        }
        for binding in bindings {
            let buffer = &self.script.buffers[binding.buffer];
            let (end, size) =
                (binding.offset.saturating_add(binding.range.unwrap_or(0)), buffer.size());
            if end > size {
                let name = &buffer.name;
                return Err(Error::usage(format!(
                    "this reaches byte {end} of `{name}`, which has {size} bytes"
                )));
            }
        }
        Ok(())
    }
}

fn add_offsets(words: &mut Words, bindings: &mut [Binding]) -> Result<()> {
    for binding in bindings {
        binding.offset += u64::from(words.integer::<u32>("an offset for each buffer")?);
    }
    Ok(())
}
