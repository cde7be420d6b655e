//! Reads a profile's text, and says where it is wrong.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use spirula_base::{Error, Place, Result, unknown};
use spirula_ir::Program;

use super::Profile;

/// What is read first, since a later format may have keys that this one lacks.
#[derive(Deserialize)]
struct Header {
    format: Option<u32>,
}

impl Profile {
    /// Messages call the text `file`.
    pub fn parse(file: &str, text: &str) -> Result<Self> {
        let at = |word: &str| Place::in_text(file, text, position_of(word, text));
        match decode::<Header>(file, text)?.format {
            Some(1..=Self::FORMAT) => {}
            Some(format) => {
                let message = format!("profiles of format {format} are not supported");
                return Err(Error::unsupported(message)
                    .at(at("format"))
                    .with_note(format!("the newest that this release reads is {}", Self::FORMAT)));
            }
            None => {
                return Err(Error::usage("this is no device profile: it has no `format`")
                    .at(Place::file(file))
                    .with_help("a profile starts with format = 1"));
            }
        }
        let profile: Self = decode(file, text)?;
        profile.check().map_err(|(word, error)| error.at(at(word)))?;
        Ok(profile)
    }

    /// An error comes with the word of the file that it is about.
    fn check(&self) -> Result<(), (&str, Error)> {
        let (size, limits) = (self.subgroup_size, &self.limits);
        Program::check_subgroup_size(size).map_err(|error| ("subgroup_size", error))?;
        if let Some(sizes) = &self.subgroup_sizes
            && !(sizes.contains(&size) && sizes.iter().all(|size| size.is_power_of_two()))
        {
            let message = format!("`subgroup_sizes` must be powers of two, and include {size}");
            return Err(("subgroup_sizes", Error::usage(message)));
        }
        for (key, alignment) in [
            ("minStorageBufferOffsetAlignment", limits.min_storage_buffer_offset_alignment),
            ("minUniformBufferOffsetAlignment", limits.min_uniform_buffer_offset_alignment),
        ] {
            if alignment.is_some_and(|alignment| !alignment.is_power_of_two()) {
                return Err((key, Error::usage(format!("`{key}` must be a power of two"))));
            }
        }
        let all = Self::everything();
        for (kind, names, known) in [
            ("extension", &self.extensions, &all.extensions),
            ("feature", &self.features, &all.features),
        ] {
            let is_new = |name: &&String| known.iter().all(|known| !known.contains(*name));
            if let Some(name) = names.iter().flatten().find(is_new) {
                let error = unknown(kind, name, known.iter().flatten())
                    .with_note("a profile names only what `spirula profiles default` lists");
                return Err((name, error));
            }
        }
        Ok(())
    }
}

pub(super) fn decode<T: DeserializeOwned>(file: &str, text: &str) -> Result<T> {
    toml::from_str(text).map_err(|error| {
        let span = error.span().filter(|span| span.end > 0);
        let place = span.map(|span| Place::in_text(file, text, span.start));
        explain(error.message()).at(place).at(Place::file(file))
    })
}

/// Serde lists the names that it knows, in backquotes, and this picks the nearest.
fn explain(message: &str) -> Error {
    let mut parts = message.split('`');
    let kind = match parts.next() {
        Some("unknown field ") => "key",
        Some("unknown variant ") => "value",
        Some("unknown type ") => "type",
        _ => return Error::usage(message.replacen("missing field", "missing key", 1)),
    };
    let mut names = parts.step_by(2);
    unknown(kind, names.next().unwrap_or_default(), names)
}

/// Where a whole word first stands outside comments.
fn position_of(word: &str, text: &str) -> usize {
    let is_letter = |letter: char| letter.is_alphanumeric() || letter == '_';
    text.match_indices(word)
        .map(|(start, _)| start)
        .find(|&start| {
            let line = text[..start].rsplit('\n').next().unwrap_or_default();
            let after = &text[start + word.len()..];
            !line.ends_with(is_letter) && !after.starts_with(is_letter) && !line.contains('#')
        })
        .unwrap_or(0)
}
