//! Reads a script. Each rule stands above the function that reads it.

mod buffer;
mod command;
mod pipeline;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use spirula_base::{Error, Limit, Place, Result, limit, unknown};
use spirula_job::file_error;
use spirula_spirv::Version;

use crate::script::{BufferId, Language, PipelineId, Script, Shader, ShaderId, Source};
use crate::words::{Words, with_line_feeds};

const TEXT_BYTES: Limit = limit(8 << 20, "bytes in a script or a file that it reads");
const SHADER_BYTES: Limit = limit(64 << 20, "bytes in all the shader files of a script");
const DECLARATIONS: Limit = limit(1024, "shaders, buffers or pipelines in a script");

struct Parser<'a> {
    words: Words<'a>,
    /// Of the script.
    path: &'a Path,
    script: Script,
    shaders: Names<'a, ShaderId>,
    buffers: Names<'a, BufferId>,
    pipelines: Names<'a, PipelineId>,
    virtual_files: Names<'a, Source>,
    /// These two count all that has been read so far.
    shader_bytes: u64,
    bindings: u64,
}

/// The declared things of one kind.
struct Names<'a, T> {
    kind: &'static str,
    known: BTreeMap<&'a str, T>,
}

impl<'a, T: Clone> Names<'a, T> {
    fn new(kind: &'static str) -> Self {
        Self { kind, known: BTreeMap::new() }
    }

    /// Takes a name that is not in use.
    fn fresh(&self, words: &mut Words<'a>) -> Result<&'a str> {
        let name = words.word(&format!("a name for the {}", self.kind))?;
        DECLARATIONS.check(self.known.len() as u64 + 1)?;
        match self.known.contains_key(name) {
            true => Err(Error::usage(format!("there is already a {} `{name}`", self.kind))),
            false => Ok(name),
        }
    }

    /// Takes a name that is.
    fn find(&self, words: &mut Words) -> Result<T> {
        let name = words.word(&format!("a {}", self.kind))?;
        self.known.get(name).cloned().ok_or_else(|| unknown(self.kind, name, self.known.keys()))
    }
}

impl Script {
    pub fn read(path: &Path) -> Result<Self> {
        let bytes =
            read_file(path, TEXT_BYTES).map_err(|error| error.at(Place::file(path.display())))?;
        Self::parse_at(path, &encoding_rs::UTF_8.decode(&bytes).0)
    }

    /// Messages call the script `name`, and the files that it names lie beside that.
    pub fn parse(name: &str, text: &str) -> Result<Self> {
        Self::parse_at(Path::new(name), text)
    }

    fn parse_at(path: &Path, text: &str) -> Result<Self> {
        let (name, text) = (&path.display().to_string(), &with_line_feeds(text));
        if !text.starts_with("#!amber") {
            let error = Error::usage("an AmberScript file starts with `#!amber`");
            return Err(error.at(Place::line(name, 1, 0).quoting(text)));
        }
        let mut parser = Parser {
            words: Words::new(name, text),
            path,
            script: Script { name: name.to_owned(), text: text.to_owned(), ..Script::default() },
            shaders: Names::new("shader"),
            buffers: Names::new("buffer"),
            pipelines: Names::new("pipeline"),
            virtual_files: Names::new("virtual file"),
            shader_bytes: 0,
            bindings: 0,
        };
        while parser.words.skip_lines() {
            parser.statement().map_err(|error| error.at(parser.words.place()))?;
        }
        Ok(parser.script)
    }
}

impl Parser<'_> {
    fn statement(&mut self) -> Result<()> {
        const KNOWN: [&str; 14] = [
            "SHADER",
            "BUFFER",
            "PIPELINE",
            "DERIVE_PIPELINE",
            "RUN",
            "EXPECT",
            "COPY",
            "REPEAT",
            "VIRTUAL_FILE",
            "DEVICE_FEATURE",
            "DEVICE_EXTENSION",
            "DEVICE_PROPERTY",
            "INSTANCE_EXTENSION",
            "SET",
        ];
        const REFUSED: &str = "IMAGE SAMPLER STRUCT CLEAR CLEAR_COLOR CLEAR_DEPTH CLEAR_STENCIL ACCELERATION_STRUCTURE";
        match self.words.choice("command", &KNOWN, REFUSED)? {
            "SHADER" => self.shader()?,
            "BUFFER" => self.buffer()?,
            "PIPELINE" => self.pipeline()?,
            "DERIVE_PIPELINE" => self.derived_pipeline()?,
            "VIRTUAL_FILE" => {
                let (start, name) = (self.words.last, self.virtual_files.fresh(&mut self.words)?);
                self.virtual_files.known.insert(name, Source::Inline(self.words.verbatim(start)?));
            }
            "SET" => {
                self.words.expect("ENGINE_DATA")?;
                self.words.expect("fence_timeout_ms")?;
                self.words.integer::<u32>("a number of milliseconds")?;
            }
            keyword @ ("RUN" | "EXPECT" | "COPY" | "REPEAT") => {
                let command = self.command(keyword)?;
                self.script.commands.push(command);
            }
            // An engine asks the shader itself what it needs.
            _ => _ = self.words.word("a name")?,
        }
        self.words.end_command()
    }

    /// "SHADER" "compute" name language ("TARGET_ENV" target)?
    ///     ("FILE" path | "VIRTUAL_FILE" path | lines "END")
    fn shader(&mut self) -> Result<()> {
        const STAGES: &str = "vertex fragment geometry tessellation_evaluation tessellation_control \
            ray_generation any_hit closest_hit miss intersection callable";
        let words = &mut self.words;
        let at = words.last;
        words.choice("shader type", &["compute", "multi"], STAGES)?;
        let name = self.shaders.fresh(words)?;
        let languages = ["GLSL", "SPIRV-ASM", "SPIRV-HEX", "SPIRV-BIN"];
        let language = match words.choice("shader format", &languages, "HLSL OPENCL-C")? {
            "GLSL" => Language::Glsl,
            "SPIRV-ASM" => Language::Assembly,
            "SPIRV-HEX" => Language::Hexadecimal,
            _ => Language::Binary,
        };
        let version = match words.eat("TARGET_ENV") {
            true => Version::of_target(words.word("a target")?)?,
            false => Version::new(1, 0),
        };
        let source = if words.eat("FILE") {
            let path = self.path()?;
            let bytes = read_file(&path, TEXT_BYTES)?;
            self.shader_bytes += bytes.len() as u64;
            SHADER_BYTES.check(self.shader_bytes)?;
            Source::File { name: path.display().to_string(), bytes }
        } else if words.eat("VIRTUAL_FILE") {
            self.virtual_files.find(words)?
        } else {
            Source::Inline(words.verbatim(at)?)
        };
        let shader = self.script.shaders.push(Shader { at, language, version, source });
        self.shaders.known.insert(name, shader);
        Ok(())
    }

    fn path(&mut self) -> Result<PathBuf> {
        let name = self.words.word("a file name")?;
        Ok(self.path.with_file_name("").join(name.trim_matches('"')))
    }
}

fn read_file(path: &Path, limit: Limit) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(limit.most + 1).read_to_end(&mut bytes))
        .map_err(|cause| file_error("read", path, cause))?;
    limit.check(bytes.len() as u64).map(|()| bytes)
}
