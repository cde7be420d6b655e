//! Tests of the crate's public interface. Expected words and text come from the peers.

mod assembly;
mod binary;
mod listing;
mod validation;

/// One module with a little of everything, as spirv-as, spirv-dis and glslang write it.
const BINARY: &[u8] = include_bytes!("data/assorted.spv");
const ASSEMBLY: &str = include_str!("data/assorted.spvasm");
const LISTING: &str = include_str!("data/assorted.out");

fn read(bytes: impl AsRef<[u8]>) -> spirula_spirv::Module {
    spirula_spirv::Module::read("k", bytes.as_ref()).unwrap()
}

/// The short form of the error for `bytes`, which have to be invalid.
fn refusal(bytes: impl AsRef<[u8]>) -> String {
    let error = spirula_spirv::Module::read("k", bytes.as_ref()).unwrap_err();
    assert_eq!(error.kind(), spirula_base::ErrorKind::Invalid);
    error.to_string()
}
