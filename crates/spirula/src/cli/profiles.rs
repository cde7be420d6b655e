//! `spirula profiles`: lists the device profiles, or prints one.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;
use spirula_base::Result;
use spirula_device::Device;
use spirula_job::{check_output, find_profile, write_file};
use spirula_runtime::Profile;

use super::output;

#[derive(Args)]
#[group(skip)]
#[command(group = clap::ArgGroup::new("one").args(["profile", "device"]))]
pub struct Profiles {
    /// Print this profile as TOML: a built-in one, or a file, which is checked
    #[arg(value_name = "NAME|FILE")]
    profile: Option<PathBuf>,
    /// Print the profile of this machine's Vulkan device
    #[arg(long, alias = "from-device")]
    device: bool,
    /// Write the profile to this file
    #[arg(long, short, value_name = "FILE", requires = "one", conflicts_with = "json")]
    out: Option<PathBuf>,
    /// Print one JSON object on standard output, and nothing else there
    #[arg(long)]
    json: bool,
}

impl Profiles {
    pub fn execute(self) -> Result<u8> {
        output::reporting(self.json, || self.print())
    }

    fn print(&self) -> Result<()> {
        let one = match &self.profile {
            Some(which) => Some(find_profile(which)?),
            None => self.device.then(|| Device::new()?.profile()).transpose()?,
        };
        match (one, &self.out, self.json) {
            (None, _, true) => output::json(
                &json!({ "ok": true, "profiles": Vec::from_iter(Profile::built_in()) }),
            ),
            (None, _, false) => output::print(list()),
            (Some(profile), _, true) => output::json(&json!({ "ok": true, "profile": profile })),
            (Some(profile), None, _) => output::print(profile.to_toml()),
            (Some(profile), Some(path), _) => {
                check_output(path, self.profile.as_slice())?;
                write_file(path, |file| file.write_all(profile.to_toml().as_bytes()))
            }
        }
    }
}

fn list() -> String {
    let row = |profile: &Profile| {
        let others =
            profile.subgroup_sizes.iter().flatten().filter(|&&it| it != profile.subgroup_size);
        let sizes = match others.map(u32::to_string).collect::<Vec<_>>().as_slice() {
            [] => profile.subgroup_size.to_string(),
            [other] => format!("{} (or {other})", profile.subgroup_size),
            [least, .., most] => format!("{} ({least} to {most})", profile.subgroup_size),
        };
        let shared = profile.limits.max_compute_shared_memory_size.unwrap_or(0) >> 10;
        let matrices = match profile.matrices.as_ref().map(|all| all[0].shapes[0]) {
            _ if !profile.has_extension("VK_KHR_cooperative_matrix") => "none".into(),
            Some(shape) => shape.to_string(),
            None => "any".into(),
        };
        [
            profile.name.clone(),
            sizes,
            format!("{shared} KiB"),
            matrices,
            profile.description.clone(),
        ]
    };
    let heading = ["PROFILE", "SUBGROUP", "SHARED", "F16 MATRIX", "DEVICE"];
    output::table(heading, Profile::built_in().map(row))
}
