//! The comments that stand for a module's header.

use std::io;

use crate::grammar::GENERATORS;
use crate::{Header, Version};

pub(super) fn write(mut out: impl io::Write, header: &Header) -> io::Result<()> {
    let Header { version, generator, bound, schema } = header;
    let unknown = || format!("Unknown({})", generator >> 16);
    let tool = header.generator_name().map_or_else(unknown, str::to_owned);
    writeln!(out, "; SPIR-V\n; Version: {version}\n; Generator: {tool}; {}", generator & 0xFFFF)?;
    writeln!(out, "; Bound: {bound}\n; Schema: {schema}")
}

/// Reads the comments before the first instruction. Any that it cannot read are just comments.
/// Also says whether they give the version.
pub(super) fn read(text: &str) -> (Header, bool) {
    let lines = text.lines().map(str::trim);
    let comments = lines.take_while(|line| line.is_empty() || line.starts_with(';'));
    let field = |key: &str| comments.clone().find_map(|line| line.strip_prefix(key));
    let version = field("; Version: ").and_then(|text| {
        text.split(|next: char| !next.is_ascii_digit() && next != '.').next()?.parse().ok()
    });
    let header = Header {
        generator: field("; Generator: ").and_then(generator).unwrap_or(0),
        bound: field("; Bound: ").and_then(|bound| bound.parse().ok()).unwrap_or(1),
        ..Header::new(version.unwrap_or(Version::LATEST))
    };
    (header, version.is_some())
}

fn generator(text: &str) -> Option<u32> {
    let (tool, version) = text.rsplit_once("; ")?;
    let tool = match GENERATORS.iter().find(|&&(_, name)| name == tool) {
        Some(&(id, _)) => id,
        None => tool.strip_prefix("Unknown(")?.strip_suffix(')')?.parse().ok()?,
    };
    Some(u32::from(tool) << 16 | u32::from(version.parse::<u16>().ok()?))
}
