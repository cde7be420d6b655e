//! `spirula lower K.ll -o OUT.ll`: LLVM IR with its matrices resolved.

use serde_json::json;
use spirula_base::{Error, Place, Result};
use spirula_llvm::{Module, Resolved};

use super::{Lower, summary};
use crate::cli::{module_file, output};
use crate::kernel::{is_llvm, is_named_llvm, read_kernel};

impl Lower {
    pub(super) fn is_for_llvm(&self) -> bool {
        let extension = self.output.extension().unwrap_or_default().to_ascii_lowercase();
        let wants_spirv = extension == "spv" || extension == "spvasm";
        is_named_llvm(&self.output) || is_named_llvm(self.job.kernel_file()) && !wants_spirv
    }

    pub(super) fn resolve(&self) -> Result<()> {
        if self.job.describes_dispatch() {
            return Err(Error::usage("only a kernel can be lowered to LLVM IR, and not a job")
                .with_help("name the .ll file, and run the job with `--kernel` and the output"));
        } else if self.json && self.output.as_os_str() == "-" {
            return Err(Error::usage("standard output cannot take both the kernel and JSON"));
        }
        let (input, asked) = (self.job.kernel_file(), self.job.script_choices()?.subgroup_size);
        let (name, bytes) = read_kernel(input)?;
        if !is_llvm(&name, &bytes) {
            let error = Error::usage("only LLVM IR can be lowered to LLVM IR");
            return Err(error.with_help("name an output that ends in .spv").at(Place::file(name)));
        }
        let Resolved { text, subgroup_size } =
            Module::read(&name, &bytes)?.resolve_matrices(asked)?;
        module_file::write(
            &self.output,
            [input].into_iter().chain(self.job.profile_file()),
            |out| out.write_all(text.as_bytes()),
        )?;
        let changes = Vec::from_iter(subgroup_size.map(|_| "cooperative matrices into slices"));
        if self.json {
            return output::json(&json!({
                "ok": true,
                "lowered": changes,
                "subgroup_size": subgroup_size,
                "fixed_constants": [],
                "tensors": [],
                "saved": [self.output.display().to_string()],
                "warnings": [],
            }));
        }
        output::remark(summary(&changes));
        if let Some(size) = subgroup_size {
            output::remark(format!("note: it must run with full subgroups of {size}"));
        }
        Ok(())
    }
}
