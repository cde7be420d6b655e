//! Arrays in any of their containers, read a piece at a time as little-endian elements in C order.

mod npy;
mod tensors;

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use spirula_base::{Error, Result};

pub use self::npy::write_header as write_npy_header;
use crate::{Data, Dtype, Given, Number, file_error};

/// Small enough to stay in the cache. Every piece but the last holds whole elements of any width.
const PIECE_BYTES: u64 = 3 << 16;
/// Files that people give by mistake, and that would be nonsense as raw bytes.
const OTHER_FORMATS: &[&str] = &["npz", "pt", "pth", "pkl", "csv", "tsv", "txt", "json"];

/// An array whose type and shape are known, and whose elements have not been read.
#[derive(Debug)]
pub struct Array {
    pub dtype: Dtype,
    pub shape: Vec<u64>,
    /// Whether these are bytes that nothing has given a meaning. `dtype` is then `u8`.
    pub is_raw: bool,
    /// Whether these are booleans of a byte each, which is not how most kernels keep them.
    pub is_boolean: bool,
    pub items: Items,
    storage: Storage,
}

/// What a `.npy` file says of items that are no numbers of NumPy's.
#[derive(Debug, Default)]
pub enum Items {
    #[default]
    Plain,
    /// Of no named type, and with this many bytes, as ml_dtypes saves its floats.
    Opaque(u64),
    /// Structs, with scalars of these types.
    Records(Vec<Dtype>),
}

#[derive(Debug)]
enum Storage {
    Bytes(Vec<u8>),
    File(PathBuf, Stored),
}

/// How the elements lie in a file.
#[derive(Debug, Default)]
struct Stored {
    offset: u64,
    big_endian: bool,
    /// If not in C order: the length of each axis and its stride in C order, the fastest first.
    axes: Option<Vec<(u64, u64)>>,
}

/// What a container says of its array.
#[derive(Default)]
struct Header {
    /// `None` for bytes that the container gives no meaning.
    dtype: Option<Dtype>,
    /// With no `dtype`, this counts bytes.
    shape: Vec<u64>,
    is_boolean: bool,
    items: Items,
    stored: Stored,
}

/// The number of elements in an array of this shape, or as many as can be counted.
pub fn count(shape: &[u64]) -> u64 {
    shape.iter().fold(1, |count, &length| count.saturating_mul(length))
}

impl Array {
    /// Opens `data`. A list, and raw bytes if they make whole elements, get the `fallback` type.
    pub fn open(data: &Data, fallback: Option<Dtype>) -> Result<Self> {
        let mut array = match data {
            Data::List(numbers, shape) => Self::from_list(numbers, shape, fallback)?,
            Data::File(path) => Self::from_file(path, None)?,
            Data::Tensor(path, tensor) => Self::from_file(path, Some(tensor))?,
        };
        match (fallback.filter(|_| array.is_raw), array.shape.as_slice()) {
            (Some(dtype), [_, .., 1]) if dtype.bits() < 8 => return array.packed(dtype),
            // Items so small are the floats of ml_dtypes, which other floats would only garble.
            (Some(dtype), &[_, .., item @ (1 | 2)])
                if dtype.is_float() && dtype.bits() != 8 * item =>
            {
                let bits = 8 * item;
                return Err(Error::usage(format!(
                    "the array has {bits}-bit items of no named type, which cannot be read as {dtype}"
                ))
                .with_help("to have the values converted, save the array's .astype(numpy.float32)"));
            }
            (Some(dtype), _) => array.read_bytes_as(dtype),
            (None, _) => {}
        }
        Ok(array)
    }

    fn from_list(numbers: &[Given<Number>], shape: &[u64], dtype: Option<Dtype>) -> Result<Self> {
        let dtype = dtype.ok_or_else(|| Error::usage("this list needs an element type"))?;
        let mut bytes = vec![0; dtype.size_of(numbers.len() as u64) as usize];
        for (index, Given { value, origin }) in (0..).zip(numbers) {
            dtype.set(&mut bytes, index, dtype.encode(*value).map_err(|e| origin.locate(e))?);
        }
        Ok(Self::in_memory(dtype, shape.to_vec(), bytes))
    }

    fn in_memory(dtype: Dtype, shape: Vec<u64>, bytes: Vec<u8>) -> Self {
        let (items, storage) = (Items::Plain, Storage::Bytes(bytes));
        Self { dtype, shape, is_raw: false, is_boolean: false, items, storage }
    }

    fn from_file(path: &Path, tensor: Option<&str>) -> Result<Self> {
        let failed = |cause: io::Error| file_error("read", path, cause);
        let metadata = path.metadata().map_err(failed)?;
        if !metadata.is_file() {
            return Err(file_error("read", path, "it is not an ordinary file"));
        }
        let mut file = File::open(path).map_err(failed)?;
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let Header { dtype, shape, is_boolean, items, stored } = match extension.as_str() {
            "safetensors" => tensors::read_header(&mut file, path, tensor)?,
            other if OTHER_FORMATS.contains(&other) => {
                return Err(Error::unsupported(format!(".{other} files are not supported"))
                    .with_help("save the array with numpy.save, or name raw bytes .bin"));
            }
            other => match npy::read_header(&mut file).map_err(failed)? {
                Some(header) => header,
                None if other == "npy" => {
                    return Err(file_error("read", path, "it does not start as a .npy file does"));
                }
                None => Header { shape: vec![metadata.len()], ..Header::default() },
            },
        };
        let size = dtype.unwrap_or(Dtype::U8).size_of(count(&shape));
        let present = metadata.len().saturating_sub(stored.offset);
        if present < size {
            let cause = format!("it is cut short, with {present} of the array's {size} bytes");
            return Err(file_error("read", path, cause));
        }
        let storage = Storage::File(path.to_owned(), stored);
        Ok(Self {
            dtype: dtype.unwrap_or(Dtype::U8),
            shape,
            is_raw: dtype.is_none(),
            is_boolean,
            items,
            storage,
        })
    }

    /// NumPy saves the narrowest types of ml_dtypes with a byte for each element.
    fn packed(mut self, dtype: Dtype) -> Result<Self> {
        let mut bytes = vec![0; dtype.size_of(self.count()) as usize];
        self.for_each_run(|indices, items| {
            indices.zip(items).try_for_each(|(index, &item)| {
                if item >> dtype.bits() != 0 {
                    let problem =
                        format!("item {index} is {item:#x}, which is too wide for {dtype}");
                    return Err(Error::usage(problem).with_help("name packed bytes .bin"));
                }
                dtype.set(&mut bytes, index, item.into());
                Ok(())
            })
        })?;
        self.shape.pop();
        Ok(Self::in_memory(dtype, self.shape, bytes))
    }

    fn read_bytes_as(&mut self, dtype: Dtype) {
        let count = dtype.count_in(self.size());
        match (self.shape.as_slice(), &mut self.storage) {
            // NumPy saves the types of ml_dtypes as opaque items, whose bytes are a last axis here.
            (&[_, .., item], Storage::File(_, stored))
                if item.checked_mul(8) == Some(dtype.bits()) =>
            {
                self.shape.pop();
                if let Some(axes) = &mut stored.axes {
                    *axes =
                        axes[1..].iter().map(|&(length, stride)| (length, stride / item)).collect();
                }
            }
            (_, Storage::File(_, Stored { axes: Some(_), .. })) => return,
            (shape, _) if dtype.size_of(count) != self::count(shape) => return,
            _ => self.shape = vec![count],
        }
        (self.dtype, self.is_raw) = (dtype, false);
    }

    pub fn count(&self) -> u64 {
        count(&self.shape)
    }

    /// The size in bytes.
    pub fn size(&self) -> u64 {
        self.dtype.size_of(self.count())
    }

    /// Passes every element to `visit` once, in runs: the indices in C order, and their bytes.
    pub fn for_each_run(
        &self,
        mut visit: impl FnMut(std::ops::Range<u64>, &[u8]) -> Result<()>,
    ) -> Result<()> {
        let (path, stored) = match &self.storage {
            Storage::Bytes(bytes) => return visit(0..self.count(), bytes),
            Storage::File(path, stored) => (path, stored),
        };
        let failed = |cause| file_error("read", path, cause);
        let mut file = File::open(path).map_err(failed)?;
        file.seek(SeekFrom::Start(stored.offset)).map_err(failed)?;
        let (count, step) = (self.count(), self.dtype.count_in(PIECE_BYTES));
        let element_bytes = self.dtype.size_of(1) as usize;
        let mut order = stored.axes.as_deref().map(Odometer::new);
        let mut space = vec![0; PIECE_BYTES.min(self.size()) as usize];
        for first in (0..count).step_by(step as usize) {
            let end = count.min(first + step);
            let piece = &mut space[..self.dtype.size_of(end - first) as usize];
            file.read_exact(piece).map_err(failed)?;
            if stored.big_endian {
                piece.chunks_mut(element_bytes).for_each(<[u8]>::reverse);
            }
            match &mut order {
                None => visit(first..end, piece)?,
                Some(order) => piece.chunks(element_bytes).try_for_each(|element| {
                    let index = order.advance();
                    visit(index..index + 1, element)
                })?,
            }
        }
        Ok(())
    }
}

/// Counts through the elements in the order of a file, and gives their indices in C order.
struct Odometer<'a> {
    axes: &'a [(u64, u64)],
    positions: Vec<u64>,
    index: u64,
}

impl<'a> Odometer<'a> {
    fn new(axes: &'a [(u64, u64)]) -> Self {
        Self { axes, positions: vec![0; axes.len()], index: 0 }
    }

    #[inline]
    fn advance(&mut self) -> u64 {
        let current = self.index;
        for (position, &(length, stride)) in self.positions.iter_mut().zip(self.axes) {
            *position += 1;
            self.index += stride;
            if *position < length {
                break;
            }
            *position = 0;
            self.index -= length * stride;
        }
        current
    }
}
