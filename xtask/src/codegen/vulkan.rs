//! Turns the Vulkan registry into the tables of `crates/info/src/generated`.

use std::collections::HashMap;
use std::fmt::Write;

use anyhow::{Context, Result};
use roxmltree::{Document, Node};

pub fn tables(registry: &str) -> Result<String> {
    let registry = Document::parse(registry)?;
    let mut out =
        String::from("use super::Need::{Feature, Nothing, Property};\nuse super::{Way, way};\n");
    writeln!(out, "\n// Revision {}.", revision(&registry)?)?;
    let extensions = registry.descendants().filter(|node| node.attribute("supported").is_some());
    let extensions =
        Extensions(extensions.filter_map(|it| Some((it.attribute("name")?, it))).collect());
    for (table, tag) in [("CAPABILITIES", "spirvcapability"), ("EXTENSIONS", "spirvextension")] {
        writeln!(out, "\npub(super) static {table}: &[(&str, &[Way])] = &[")?;
        for row in registry.descendants().filter(|node| node.has_tag_name(tag)) {
            let ways: Vec<_> =
                row.children().filter(Node::is_element).map(|it| extensions.way(it)).collect();
            let name = row.attribute("name").context("a row has no name")?;
            writeln!(out, "({name:?}, &[{}]),", ways.join(", "))?;
        }
        out += "];\n";
    }
    Ok(out)
}

struct Extensions<'a>(HashMap<&'a str, Node<'a, 'a>>);

impl Extensions<'_> {
    fn way(&self, enable: Node) -> String {
        let needs = match ["feature", "member", "value"].map(|key| enable.attribute(key)) {
            [Some(feature), ..] => format!("Feature({feature:?})"),
            [_, Some(name), Some("VK_TRUE")] | [_, _, Some(name)] => format!("Property({name:?})"),
            _ => "Nothing".into(),
        };
        let sources = ["requires", "version", "extension"].map(|key| enable.attribute(key));
        let sources = sources.into_iter().flatten().flat_map(|sources| sources.split(','));
        let extension = sources.clone().find(|source| minor(source).is_none());
        let promoted = extension.and_then(|name| self.0.get(name)?.attribute("promotedto"));
        let core = sources.chain(promoted).find_map(minor);
        let extension = extension.map(|name| (name, self.least_minor(&mut { name })));
        format!("way({needs}, {core:?}, {extension:?})")
    }

    /// The least minor version that meets a dependency, in which `+` is "and" and `,` is "or".
    fn least_minor(&self, text: &mut &str) -> u8 {
        let (mut least, mut join) = (0, u8::max as fn(u8, u8) -> u8);
        loop {
            let (name, rest) = text.split_at(text.find(['(', ')', '+', ',']).unwrap_or(text.len()));
            let is_group = rest.starts_with('(');
            *text = &rest[usize::from(is_group)..];
            let depends = self.0.get(name).and_then(|extension| extension.attribute("depends"));
            least = join(
                least,
                match depends {
                    _ if is_group => self.least_minor(text),
                    Some(mut depends) => self.least_minor(&mut depends),
                    None => minor(name).unwrap_or(0),
                },
            );
            let operator;
            (operator, *text) = text.split_at(text.len().min(1));
            join = match operator {
                "+" => u8::max,
                "," => u8::min,
                _ => return least,
            };
        }
    }
}

pub fn revision<'a>(registry: &'a Document) -> Result<&'a str> {
    let mut texts = registry.descendants().filter(Node::is_text).filter_map(|node| node.text());
    let revision = texts.find(|&text| text == "VK_HEADER_VERSION").and_then(|_| texts.next());
    Ok(revision.context("the registry has no version")?.trim())
}

pub fn minor(version: &str) -> Option<u8> {
    version.strip_prefix("VK_VERSION_1_")?.parse().ok()
}
