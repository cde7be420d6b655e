//! Settles the type and shape of one buffer, and opens its arrays.

use spirula_base::{Error, Result};
use spirula_ir::Descriptor;

use crate::array::Array;
use crate::compare::Expected;
use crate::{BufferSpec, Contents, Data, Dtype, Initial, Origin, Reflection};

pub struct Opened {
    /// Still zero.
    pub contents: Contents,
    pub data: Option<Array>,
    pub expected: Option<Expected>,
}

/// The element type is the job's, or else the array's, or else the kernel's.
pub fn open(
    spec: &BufferSpec,
    descriptors: &[Descriptor],
    kernel: &Reflection,
    warnings: &mut Vec<String>,
) -> Result<Opened> {
    let origin = &spec.initial.origin;
    let seen = kernel.dtypes_at(descriptors);
    let fallback = spec.dtype.or(seen.first().copied().filter(|_| seen.len() == 1));
    let data = match &spec.initial.value {
        Initial::Data(data) => {
            Some(open_data(data, spec.dtype, fallback).map_err(|e| origin.locate(e))?)
        }
        _ => None,
    };
    let dtype = spec.dtype.or(data.as_ref().map(|array| array.dtype)).or(fallback);
    if let (Some(dtype), Some(array)) = (dtype, &data) {
        let doubt = kernel.check_type(descriptors, dtype);
        let doubt = doubt.map_err(|error| origin.locate(error).with_help(remedy(seen[0])))?;
        let doubt =
            doubt.or_else(|| kernel.check_booleans(descriptors).filter(|_| array.is_boolean));
        // Whoever states a type has thought about it.
        warnings.extend(doubt.filter(|_| spec.dtype.is_none()).map(|it| warning(origin, it)));
    }
    let expect = spec.expect.as_ref().map(|expect| {
        let array = Array::open(&expect.value, dtype).map_err(|error| expect.origin.locate(error));
        array.map(|array| expect.origin.give(array))
    });
    let expect = expect.transpose()?;
    let like = data.as_ref().or(expect.as_ref().map(|expect| &expect.value));
    let shape = match (&spec.initial.value, like) {
        (Initial::Zeros(shape), _) => shape.clone(),
        (_, Some(array)) => array.shape.clone(),
        (_, None) => return Err(origin.error("these zeros need a count, or an expected array")),
    };
    let dtype = dtype.or(like.map(|array| array.dtype));
    let dtype = dtype.ok_or_else(|| origin.error("these zeros need an element type"))?;
    let contents = Contents::zeroed(dtype, shape).map_err(|error| origin.locate(error))?;
    let expected = expect.map(|expect| {
        Expected::new(expect.value, &contents, spec.tolerance).map_err(|e| expect.origin.locate(e))
    });
    Ok(Opened { expected: expected.transpose()?, contents, data })
}

fn open_data(data: &Data, stated: Option<Dtype>, fallback: Option<Dtype>) -> Result<Array> {
    let array = Array::open(data, fallback)?;
    match stated {
        Some(dtype) if array.is_raw => Err(Error::usage(format!(
            "the {} bytes of {data} cannot be read as elements of {dtype}",
            array.size()
        ))),
        _ => Ok(array),
    }
}

pub fn warning(origin: &Origin, doubt: String) -> String {
    let advice = "give a dtype to convert the values, or the array's own to keep the bits";
    origin.warning(format!("{doubt}, so the kernel gets other values; {advice}"))
}

fn remedy(wanted: Dtype) -> String {
    format!(
        "convert the values with dtype = \"{wanted}\" (in a flag, FILE:{wanted}); \
         to pass the bits as they are, save the array's .view(numpy.uint8)"
    )
}
