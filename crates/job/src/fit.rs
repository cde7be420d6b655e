//! Whether an array's element type suits the binding that it is given to.

use spirula_base::{Error, Result};
use spirula_ir::Descriptor;

use crate::reflect::BlockScalar;
use crate::{Dtype, Reflection};

/// From best to worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    /// The same type, bytes for anything, or integers packed into wider ones.
    Plain,
    /// Kernels do read such bits on purpose, but it is also an easy mistake.
    Doubtful,
    Contradiction,
}

fn fit(array: Dtype, kernel: Dtype) -> Fit {
    let (narrow, widths) = (array.bits() <= 16, array.bits().cmp(&kernel.bits()));
    match (array.is_float(), kernel.is_float()) {
        _ if array == kernel || array == Dtype::U8 => Fit::Plain,
        (false, false) if widths.is_le() => Fit::Plain,
        (false, false) => Fit::Doubtful,
        // Packed halves, and formats that the kernel decodes by hand.
        (true, false) if narrow => Fit::Doubtful,
        // The bits of a float type that the host lacks.
        (false, true) if array.bits() == 8 || (narrow && widths.is_eq()) => Fit::Doubtful,
        _ => Fit::Contradiction,
    }
}

impl Reflection {
    /// The types of the scalars that the kernel sees through these descriptors, each once.
    pub(crate) fn dtypes_at(&self, descriptors: &[Descriptor]) -> Vec<Dtype> {
        let variables = || descriptors.iter().flat_map(|&descriptor| self.variables_at(descriptor));
        let is_seen =
            |dtype: &Dtype| variables().any(|each| each.is_used && each.dtypes.contains(dtype));
        Dtype::all().filter(is_seen).collect()
    }

    /// Fails if elements of type `array` contradict all that the kernel sees through these
    /// descriptors. Gives a warning if they are merely doubtful, as anything is to mixed types.
    pub fn check_type(&self, descriptors: &[Descriptor], array: Dtype) -> Result<Option<String>> {
        // The library asks for every dispatch, so the usual answer allocates nothing.
        let used = descriptors.iter().flat_map(|&it| self.variables_at(it)).filter(|it| it.is_used);
        if used.flat_map(|it| &it.dtypes).any(|&kernel| fit(array, kernel) == Fit::Plain) {
            return Ok(None);
        }
        let dtypes = self.dtypes_at(descriptors);
        let best = dtypes.iter().map(|&kernel| fit(array, kernel)).min().unwrap_or(Fit::Plain);
        // Lowering leaves a buffer's own declaration unused, and reads it as the matrix's type.
        let mut declared =
            descriptors.iter().flat_map(|&it| self.variables_at(it)).filter(|it| it.is_aliased);
        // An optimizer copies floats as integers.
        let may_be_copied =
            self.signature.is_some() && array.is_float() && !dtypes.iter().any(|it| it.is_float());
        if best == Fit::Plain
            || may_be_copied
            || declared.any(|variable| variable.dtypes.contains(&array))
        {
            return Ok(None);
        }
        let may_be_meant = self.cooperative_dtypes.contains(&array) && !dtypes[0].is_float();
        let message = self.difference(&both_names(&[array]), descriptors[0], &dtypes);
        match (best, dtypes.len()) {
            (Fit::Contradiction, 1) if !may_be_meant => Err(Error::usage(message)),
            _ => Ok(Some(message)),
        }
    }

    /// What is doubtful about booleans of a byte each, as NumPy has them. GLSL's take four.
    pub(crate) fn check_booleans(&self, descriptors: &[Descriptor]) -> Option<String> {
        let dtypes = self.dtypes_at(descriptors);
        let has_no_bytes = dtypes.iter().all(|dtype| dtype.bits() > 8 || dtype.is_float());
        (has_no_bytes && !dtypes.is_empty())
            .then(|| self.difference("booleans of one byte", descriptors[0], &dtypes))
    }

    /// What is doubtful about an array that `pointer` leads to. The kernel may cast it, so that is all.
    pub(crate) fn check_pointee(&self, pointer: &BlockScalar, array: Dtype) -> Option<String> {
        let best = pointer.pointee.iter().map(|&kernel| fit(array, kernel)).min()?;
        // An OpenCL kernel's pointers have no type here: its buffers are judged by their descriptors.
        let is_typed = self.signature.is_none();
        (is_typed && best != Fit::Plain && !self.cooperative_dtypes.contains(&array)).then(|| {
            let [array, seen] = [&[array], &pointer.pointee[..]].map(both_names);
            format!("the array holds {array}, but {} points to {seen}", pointer.label())
        })
    }

    fn difference(&self, array: &str, descriptor: Descriptor, seen: &[Dtype]) -> String {
        let holder = self.signature.as_ref().and_then(|it| it.label_at(descriptor));
        let holder = holder.unwrap_or(descriptor.to_string());
        format!("the array holds {array}, but {holder} holds {}", both_names(seen))
    }
}

/// Each type as spirula and as NumPy call it.
pub(crate) fn both_names(dtypes: &[Dtype]) -> String {
    let names = |dtype: &Dtype| {
        let theirs = dtype.numpy_name().or(dtype.ml_dtypes_name().map(str::to_owned));
        theirs.map_or(dtype.to_string(), |theirs| format!("{dtype} ({theirs})"))
    };
    Vec::from_iter(dtypes.iter().map(names)).join(" and ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_no_kernel_means_is_a_contradiction() {
        let fit = |array: &str, kernel: &str| fit(array.parse().unwrap(), kernel.parse().unwrap());
        for (array, kernel) in [("u8", "f32"), ("i8", "u32"), ("i32", "u32"), ("bf16", "bf16")] {
            assert!(fit(array, kernel) == Fit::Plain, "{array} for {kernel}");
        }
        for (array, kernel) in [("i64", "u32"), ("f16", "u32"), ("bf16", "u16"), ("u16", "bf16")] {
            assert!(fit(array, kernel) == Fit::Doubtful, "{array} for {kernel}");
        }
        for (array, kernel) in [("f64", "f32"), ("i32", "f32"), ("f32", "u32"), ("f16", "bf16")] {
            assert!(fit(array, kernel) == Fit::Contradiction, "{array} for {kernel}");
        }
    }
}
