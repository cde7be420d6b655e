//! Writes a case as a job that `spirula run` replays.

use std::path::Path;
use std::{fs, io};

use spirula_runtime::View;

use crate::{Buffers, Case};

impl Case {
    /// Writes `job.toml` and its files into a folder. The job expects `results`, if there are any.
    pub fn save(&self, folder: &Path, results: Option<&Buffers>) -> io::Result<()> {
        fs::create_dir_all(folder)?;
        fs::write(folder.join("kernel.spvasm"), &self.assembly)?;
        let push: Vec<_> = self.push.iter().map(|word| format!("{{ u32 = {word} }}")).collect();
        let mut lines = vec![
            "kernel = \"kernel.spvasm\"".into(),
            format!("groups = {:?}", self.groups),
            format!("push = [{}]", push.join(", ")),
        ];
        lines.extend(self.subgroup_size.map(|size| format!("subgroup_size = {size}")));
        lines.push("\n[spec]".into());
        lines.extend(self.constants.iter().map(|(id, value)| format!("{id} = {value}")));
        for (index, bytes) in self.buffers.iter().enumerate() {
            let address = Self::address(index).bits();
            fs::write(folder.join(format!("b{index}.bin")), bytes)?;
            lines.push(format!("\n[[buffer]]\nname = \"b{index}\"\naddress = {address:#x}"));
            // Bytes suit a binding of any type.
            lines.push(format!("dtype = \"u8\"\ndata = \"b{index}.bin\""));
            if let Some(results) = results {
                fs::write(folder.join(format!("b{index}.expect.bin")), &results[index])?;
                lines.push(format!("expect = \"b{index}.expect.bin\""));
            }
        }
        for View { descriptor, element, buffer, offset, .. } in &self.views {
            lines.push(format!(
                "\n[[view]]\nset = {}\nbinding = {}",
                descriptor.set, descriptor.binding
            ));
            lines.push(format!("element = {element}\nbuffer = \"b{buffer}\"\noffset = {offset}"));
        }
        fs::write(folder.join("job.toml"), lines.join("\n") + "\n")
    }
}
