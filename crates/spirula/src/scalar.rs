//! The Rust types that a kernel can be given.

use spirula_ir::SpecValue;
use spirula_job::Dtype;

/// An element of a buffer, or a push constant: `u8` to `u64`, `i8` to `i64`, `f32` or `f64`.
///
/// Pass anything else, such as structs or halves, as bytes. This trait is sealed.
pub trait Scalar: Constant + sealed::Scalar {}

/// The value of a specialization constant: a [`Scalar`] or a `bool`. This trait is sealed.
pub trait Constant: sealed::Constant {}

mod sealed {
    pub trait Scalar: bytemuck::Pod {
        #[doc(hidden)]
        const DTYPE: super::Dtype;
    }

    pub trait Constant {
        #[doc(hidden)]
        fn spec_value(self) -> super::SpecValue;
    }
}

macro_rules! constants {
    ($($rust:ty: $value:ident $(as $dtype:expr)?,)*) => {$(
        impl Constant for $rust {}

        impl sealed::Constant for $rust {
            fn spec_value(self) -> SpecValue {
                SpecValue::$value(self.into())
            }
        }

        $(
            impl Scalar for $rust {}

            impl sealed::Scalar for $rust {
                const DTYPE: Dtype = $dtype;
            }
        )?
    )*};
}

constants! {
    bool: Bool,
    u8: Int as Dtype::Unsigned(8),
    u16: Int as Dtype::Unsigned(16),
    u32: Int as Dtype::Unsigned(32),
    u64: Int as Dtype::Unsigned(64),
    i8: Int as Dtype::Signed(8),
    i16: Int as Dtype::Signed(16),
    i32: Int as Dtype::Signed(32),
    i64: Int as Dtype::Signed(64),
    f32: Float as Dtype::F32,
    f64: Float as Dtype::F64,
}
