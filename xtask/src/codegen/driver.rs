//! Turns the Vulkan registry into the tables of `crates/driver/src/generated`.

use std::collections::BTreeMap;
use std::fmt::Write;

use anyhow::{Context, Result};
use roxmltree::{Document, Node};
use spirula_runtime::Profile;

use super::vulkan::{minor, revision};

/// The driver has these under every profile, beside the extensions that a profile names.
const OWN_EXTENSIONS: &str = "KHR_16bit_storage KHR_8bit_storage KHR_bind_memory2 \
    KHR_buffer_device_address KHR_copy_commands2 KHR_dedicated_allocation \
    KHR_descriptor_update_template KHR_device_group KHR_driver_properties KHR_external_fence \
    KHR_external_memory KHR_external_semaphore KHR_format_feature_flags2 \
    KHR_get_memory_requirements2 KHR_maintenance1 KHR_maintenance3 KHR_push_descriptor \
    KHR_relaxed_block_layout KHR_shader_atomic_int64 KHR_shader_float16_int8 \
    KHR_shader_float_controls KHR_shader_subgroup_extended_types KHR_spirv_1_4 \
    KHR_storage_buffer_storage_class KHR_synchronization2 KHR_timeline_semaphore \
    KHR_uniform_buffer_standard_layout KHR_variable_pointers KHR_vulkan_memory_model \
    EXT_host_query_reset EXT_inline_uniform_block EXT_pipeline_creation_cache_control \
    EXT_pipeline_creation_feedback EXT_private_data EXT_robustness2 EXT_scalar_block_layout \
    EXT_subgroup_size_control";

pub fn tables(registry: &str) -> Result<String> {
    let registry = Document::parse(registry)?;
    let all = |tag| registry.descendants().filter(move |node| node.has_tag_name(tag));
    let is_offered = |name: &str| {
        Profile::everything().has_extension(name)
            || OWN_EXTENSIONS.split(' ').any(|it| it == &name[3..])
    };
    let extensions = Vec::from_iter(all("extension").filter(|&it| is_offered(name(it))));
    let is_core = |node: &Node| {
        node.attribute("api").is_some_and(|apis| apis.split(',').any(|api| api == "vulkan"))
            && matches!(node.attribute("number"), Some("1.0" | "1.1" | "1.2" | "1.3"))
    };
    let versions = Vec::from_iter(all("feature").filter(is_core));

    let mut out = format!("// Revision {}.\n\n", revision(&registry)?);
    out += "/// Each name, its revision, the minor version of Vulkan that includes it, and its commands.\n";
    out += "pub static EXTENSIONS: &[(&str, u32, Option<u8>, &str)] = &[\n";
    for &extension in &extensions {
        let version = required(extension, "enum").find(|&it| name(it).ends_with("_SPEC_VERSION"));
        let version =
            version.and_then(|it| it.attribute("value")).context("no revision is given")?;
        let core = extension.attribute("promotedto").and_then(minor);
        let commands = Vec::from_iter(required(extension, "command").map(name)).join(" ");
        writeln!(out, "({:?}, {version}, {core:?}, {commands:?}),", name(extension))?;
    }

    out += "];\n\n/// Each structure's type, the extension that it needs, and its members.\n";
    out += "pub static FEATURES: &[(i32, Option<&str>, &str)] = &[\n";
    let mut structures = BTreeMap::new();
    for &owner in versions.iter().chain(&extensions) {
        for wanted in required(owner, "type").filter(|&it| !has_condition(it)) {
            if let Some((structure, members)) = features(&registry, name(wanted)) {
                let extension = owner.has_tag_name("extension").then(|| name(owner));
                structures.entry(value(&registry, structure)?).or_insert((extension, members));
            }
        }
    }
    for (structure, (extension, members)) in structures {
        writeln!(out, "({structure}, {extension:?}, {:?}),", members.join(" "))?;
    }

    let commands =
        Vec::from_iter(versions.iter().flat_map(|&it| required(it, "command")).map(name));
    writeln!(out, "];\n\npub static CORE_COMMANDS: &str = {:?};", commands.join(" "))?;
    Ok(out)
}

fn name<'a>(node: Node<'a, '_>) -> &'a str {
    let child = || node.children().find(|it| it.has_tag_name("name"))?.text();
    node.attribute("name").or_else(child).unwrap_or_default()
}

fn required<'a, 'i>(owner: Node<'a, 'i>, tag: &'static str) -> impl Iterator<Item = Node<'a, 'i>> {
    let lists = owner.children().filter(|it| it.has_tag_name("require"));
    lists.flat_map(|it| it.children()).filter(move |it| it.has_tag_name(tag))
}

/// Whether it comes only with some other extension.
fn has_condition(node: Node) -> bool {
    node.parent().is_some_and(|list| list.has_attribute("depends"))
}

fn definition<'a, 'i>(registry: &'a Document<'i>, wanted: &str) -> Option<Node<'a, 'i>> {
    let is_it = |node: &Node| node.attribute("category") == Some("struct") && name(*node) == wanted;
    let found = registry.descendants().find(is_it)?;
    found.attribute("alias").map_or(Some(found), |alias| definition(registry, alias))
}

/// The name of its type and the names of its features, if it is a structure of those.
fn features<'a>(registry: &'a Document, wanted: &str) -> Option<(&'a str, Vec<&'a str>)> {
    let members = |node: Node<'a, '_>| node.children().filter(|it| it.has_tag_name("member"));
    let found = definition(registry, wanted)?;
    let structure = members(found).next()?.attribute("values")?;
    if wanted == "VkPhysicalDeviceFeatures2" {
        let first = definition(registry, "VkPhysicalDeviceFeatures")?;
        return Some((structure, members(first).map(name).collect()));
    }
    let is_of_features = found.attribute("structextends")?.contains("VkPhysicalDeviceFeatures2");
    is_of_features.then(|| (structure, members(found).skip(2).map(name).collect()))
}

/// Of an enumerant.
fn value(registry: &Document, wanted: &str) -> Result<i32> {
    let is_it =
        |node: &Node| node.attribute("name") == Some(wanted) && !node.has_attribute("alias");
    let found =
        registry.descendants().find(is_it).with_context(|| format!("{wanted} is missing"))?;
    let Some(offset) = found.attribute("offset") else {
        return Ok(found
            .attribute("value")
            .with_context(|| format!("{wanted} has no value"))?
            .parse()?);
    };
    let owner = || found.ancestors().find_map(|it| it.attribute("number"));
    let extension: i32 =
        found.attribute("extnumber").or_else(owner).context("no number")?.parse()?;
    Ok(1_000_000_000 + 1000 * (extension - 1) + offset.parse::<i32>()?)
}
