//! The header of a `.npy` file.

use std::io::{self, Read, Write};

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, WriteOptions, WriterBuilder};
use spirula_base::FloatFormat;

use super::{Header, Items, Stored, count};
use crate::Dtype;

/// NumPy itself refuses headers above 10,000 bytes.
const HEADER_LIMIT: u64 = 16 << 10;
/// The header's parser takes twice as long for each level of brackets.
const NESTING_LIMIT: i32 = 8;
const E5M2_HEADER: &[u8] = b"{'descr': '<f1'";

/// Reads the header, or gives `None` if this is no `.npy` file.
pub(super) fn read_header(file: impl Read) -> io::Result<Option<Header>> {
    let mut start = Vec::new();
    file.take(HEADER_LIMIT).read_to_end(&mut start)?;
    if !start.starts_with(b"\x93NUMPY") {
        return Ok(None);
    }
    if nesting(&start) > NESTING_LIMIT {
        return Err(io::Error::other(
            "its element type is nested too deeply, past the limit of 8 levels",
        ));
    }
    // ml_dtypes calls E5M2 a float of one byte, which the parser refuses.
    let is_e5m2 = start[10.min(start.len())..].starts_with(E5M2_HEADER);
    if is_e5m2 {
        start[10 + E5M2_HEADER.len() - 3] = b'u';
    }
    let mut rest = start.as_slice();
    let header = NpyHeader::from_reader(&mut rest).map_err(|error| match error.kind() {
        io::ErrorKind::UnexpectedEof => {
            io::Error::other("its header is cut short, or past the limit of 16 KiB")
        }
        _ => io::Error::other(format!("its header is damaged: {error}")),
    })?;
    let (dtype, parts) = item(&header.dtype()).ok_or_else(|| {
        io::Error::other(format!("NumPy's type {} is not supported", header.dtype().descr()))
    })?;
    let dtype = if is_e5m2 { Some(Dtype::Float(FloatFormat::E5M2)) } else { dtype };
    let shape: Vec<u64> = header.shape().iter().copied().chain(parts).collect();
    let stored = Stored {
        offset: (start.len() - rest.len()) as u64,
        big_endian: is_big_endian(&header.dtype()),
        axes: (header.order() == Order::Fortran)
            .then(|| fortran_axes(&shape, header.shape().len())),
    };
    let is_boolean = matches!(header.dtype(), DType::Plain(it) if it.type_char() == TypeChar::Bool);
    let items = match (header.dtype(), dtype, parts) {
        (DType::Plain(_), None, Some(bytes)) => Items::Opaque(bytes),
        (record @ DType::Record(_), ..) => Items::Records(scalars(&record)),
        _ => Items::Plain,
    };
    Ok(Some(Header { dtype, shape, is_boolean, items, stored }))
}

/// Writes the header for elements of a type that NumPy has.
pub fn write_header(target: impl Write, dtype: Dtype, shape: &[u64]) -> io::Result<()> {
    let kind = match dtype {
        Dtype::Unsigned(_) => 'u',
        Dtype::Signed(_) => 'i',
        Dtype::Float(_) => 'f',
    };
    let name = format!("<{kind}{}", dtype.size_of(1)).parse().map_err(io::Error::other)?;
    let options = WriteOptions::new_header_only().dtype(DType::Plain(name)).shape(shape);
    options.writer(target).write_header_only().map(drop)
}

/// How deep the brackets go in the header's one line of text.
fn nesting(start: &[u8]) -> i32 {
    let text = start.iter().skip(10).take_while(|&&byte| byte != b'\n');
    let depths = text.scan(0, |depth, byte| {
        *depth += i32::from(b"([{".contains(byte)) - i32::from(b")]}".contains(byte) && *depth > 0);
        Some(*depth)
    });
    depths.max().unwrap_or(0)
}

/// The type of an item's parts, `None` being raw bytes, and their number unless it is one scalar.
fn item(dtype: &DType) -> Option<(Option<Dtype>, Option<u64>)> {
    let size = dtype.num_bytes()? as u64;
    let DType::Plain(plain) = dtype else {
        return (!is_big_endian(dtype)).then_some((None, Some(size)));
    };
    let named = |kind, bytes: u64| format!("{kind}{}", bytes.saturating_mul(8)).parse().ok();
    Some(match plain.type_char() {
        TypeChar::Bool | TypeChar::Uint => (Some(named("u", size)?), None),
        TypeChar::Int => (Some(named("i", size)?), None),
        TypeChar::Float => (Some(named("f", size)?), None),
        TypeChar::Complex => (Some(named("f", size / 2)?), Some(2)),
        TypeChar::RawData => (None, Some(size)),
        _ => return None,
    })
}

fn scalars(dtype: &DType) -> Vec<Dtype> {
    match dtype {
        DType::Plain(_) => Vec::from_iter(item(dtype).and_then(|(scalar, _)| scalar)),
        DType::Array(_, element) => scalars(element),
        DType::Record(fields) => fields.iter().flat_map(|field| scalars(&field.dtype)).collect(),
    }
}

fn is_big_endian(dtype: &DType) -> bool {
    match dtype {
        DType::Plain(plain) => plain.endianness() == Endianness::Big,
        DType::Array(_, element) => is_big_endian(element),
        DType::Record(fields) => fields.iter().any(|field| is_big_endian(&field.dtype)),
    }
}

/// The parts of an item stay together, and then the first of the `rank` axes changes fastest.
fn fortran_axes(shape: &[u64], rank: usize) -> Vec<(u64, u64)> {
    (rank..shape.len())
        .chain(0..rank)
        .map(|axis| (shape[axis], count(&shape[axis + 1..])))
        .collect()
}
