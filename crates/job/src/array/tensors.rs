//! The header of a `.safetensors` file.

use std::io::{self, BufReader, Read};
use std::path::Path;

use safetensors::Dtype as Theirs;
use safetensors::tensor::Metadata;
use spirula_base::{Error, FloatFormat, Result};

use super::{Header, Stored};
use crate::{Dtype, file_error, unknown};

/// The format's own limit.
const HEADER_LIMIT: u64 = 100_000_000;

pub(super) fn read_header(file: impl Read, path: &Path, tensor: Option<&str>) -> Result<Header> {
    let (data_start, metadata) = read_metadata(file)
        .map_err(|cause| file_error("read", path, format!("its header is damaged: {cause}")))?;
    let names = metadata.offset_keys();
    let Some(tensor) = tensor else {
        let example = names.first().map_or("NAME", String::as_str);
        return Err(Error::usage("a .safetensors file needs the name of a tensor")
            .with_help(format!("add it after a colon, as in .safetensors:{example}")));
    };
    let info = metadata.info(tensor).ok_or_else(|| unknown("tensor", tensor, &names))?;
    let offset = data_start.saturating_add(info.data_offsets.0 as u64);
    Ok(Header {
        dtype: Some(dtype(info.dtype)?),
        shape: info.shape.iter().map(|&length| length as u64).collect(),
        is_boolean: info.dtype == Theirs::BOOL,
        stored: Stored { offset, ..Stored::default() },
        ..Header::default()
    })
}

/// The crate's own reader wants the whole file in memory, and a model has gigabytes.
fn read_metadata(mut file: impl Read) -> io::Result<(u64, Metadata)> {
    let mut length = [0; 8];
    file.read_exact(&mut length)?;
    let length = u64::from_le_bytes(length);
    if length > HEADER_LIMIT {
        return Err(io::Error::other(format!(
            "it claims to take {length} bytes, past the limit of 100 MB"
        )));
    }
    Ok((8 + length, serde_json::from_reader(BufReader::new(file.take(length)))?))
}

fn dtype(theirs: Theirs) -> Result<Dtype> {
    Ok(Dtype::Float(match theirs {
        Theirs::BOOL => return Ok(Dtype::U8),
        Theirs::F4 => FloatFormat::E2M1,
        Theirs::F6_E2M3 => FloatFormat::E2M3,
        Theirs::F6_E3M2 => FloatFormat::E3M2,
        Theirs::F8_E4M3 => FloatFormat::E4M3,
        Theirs::F8_E5M2 => FloatFormat::E5M2,
        Theirs::F8_E8M0 => FloatFormat::UE8M0,
        // The others have our names, in capitals.
        other => return other.to_string().to_lowercase().parse(),
    }))
}
