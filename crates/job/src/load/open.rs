//! Settles the type and shape of one buffer, and opens its arrays.

use spirula_base::{Error, Result};
use spirula_ir::Descriptor;

use crate::array::{Array, Items};
use crate::compare::Expected;
use crate::fit::both_names;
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
    let arrays = data.iter().map(|array| (array, origin));
    for (array, origin) in arrays.chain(expect.iter().map(|it| (&it.value, &it.origin))) {
        let doubt = doubt_items(array, spec.dtype, descriptors, kernel);
        warnings.extend(doubt.map(|doubt| origin.warning(doubt)));
    }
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
    let expected = expected.transpose()?;
    // The bits that the kernel leaves are shown and compared as this type, whatever they mean.
    let read_as = expected.as_ref().map_or(dtype, |expected| expected.read_as);
    if let Err(contradiction) = kernel.check_type(descriptors, read_as) {
        let origin =
            spec.expect.as_ref().filter(|_| read_as != dtype).map_or(origin, |it| &it.origin);
        warnings.push(origin.warning(format!(
            "{}, so the results' bits are read as {read_as}; make it an array of {}",
            contradiction.message(),
            seen[0]
        )));
    }
    Ok(Opened { expected, contents, data })
}

/// What is doubtful about items that are taken as bytes, though their file says more of them.
fn doubt_items(
    array: &Array,
    stated: Option<Dtype>,
    descriptors: &[Descriptor],
    kernel: &Reflection,
) -> Option<String> {
    let dtype = array.dtype;
    match array.items {
        // NumPy would have named a type of its own.
        Items::Opaque(bytes @ (1 | 2))
            if dtype.numpy_name().is_some()
                && dtype != Dtype::U8
                && (stated.is_none() || dtype.is_float()) =>
        {
            Some(format!(
                "the array has {}-bit items of no named type, as ml_dtypes saves its floats, and their \
                 bits are read as {}; to have the values converted, save the array's \
                 .astype(numpy.float32) and give a dtype",
                8 * bytes,
                both_names(&[dtype])
            ))
        }
        // NumPy's default types have 64 bits, and they are seldom meant as bits.
        Items::Records(ref members) if stated.is_none() => {
            let doubt = members.iter().filter(|it| it.bits() == 64).find_map(|&member| {
                kernel
                    .check_type(descriptors, member)
                    .unwrap_or_else(|it| Some(it.message().into()))
            })?;
            let advice = "give the struct the kernel's types, or state dtype u8 to keep the bits";
            Some(format!("{doubt}, so the kernel gets other values; {advice}"))
        }
        _ => None,
    }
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
