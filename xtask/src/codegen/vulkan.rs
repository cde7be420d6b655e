//! Turns the Vulkan registry into the tables of `crates/info/src/generated`.

use std::fmt::Write;

use anyhow::{Context, Result};
use roxmltree::{Document, Node};

pub fn tables(registry: &str) -> Result<String> {
    let registry = Document::parse(registry)?;
    let mut out =
        String::from("use super::Need::{Feature, Nothing, Property};\nuse super::{Way, way};\n");
    let mut texts = registry.descendants().filter(Node::is_text).filter_map(|node| node.text());
    let revision = texts.find(|&text| text == "VK_HEADER_VERSION").and_then(|_| texts.next());
    writeln!(out, "\n// Revision {}.", revision.context("the registry has no version")?.trim())?;
    for (table, tag) in [("CAPABILITIES", "spirvcapability"), ("EXTENSIONS", "spirvextension")] {
        writeln!(out, "\npub(super) static {table}: &[(&str, &[Way])] = &[")?;
        for row in registry.descendants().filter(|node| node.has_tag_name(tag)) {
            let ways: Vec<_> = row.children().filter(Node::is_element).map(way).collect();
            let name = row.attribute("name").context("a row has no name")?;
            writeln!(out, "({name:?}, &[{}]),", ways.join(", "))?;
        }
        out += "];\n";
    }
    Ok(out)
}

fn way(enable: Node) -> String {
    let needs = match ["feature", "member", "value"].map(|key| enable.attribute(key)) {
        [Some(feature), ..] => format!("Feature({feature:?})"),
        [_, Some(name), Some("VK_TRUE")] | [_, _, Some(name)] => format!("Property({name:?})"),
        _ => "Nothing".into(),
    };
    let sources =
        ["requires", "version", "extension"].iter().find_map(|&key| enable.attribute(key));
    let mut sources = sources.unwrap_or_default().split(',');
    let minor = |source: &str| source.strip_prefix("VK_VERSION_1_")?.parse::<u8>().ok();
    let core = sources.clone().find_map(minor);
    format!("way({needs}, {core:?}, {:?})", sources.find(|source| minor(source).is_none()))
}
