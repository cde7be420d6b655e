//! Makes a function an entry point, out of which no panic can unwind: the device is lost instead.

use std::panic::{AssertUnwindSafe, catch_unwind};

use ash::vk;
use spirula_base::Error;

use super::Outcome;
use super::handle::Handle;
use crate::report::{internal_failure, refusal};

/// The first parameter of a command.
pub trait Caller: Copy {
    fn fail(self, cause: &Error) {
        refusal("go on", cause);
    }
}

impl<T> Caller for Handle<T> {}
impl<T> Caller for *const T {}
impl<T> Caller for *mut T {}

/// What a command's function gives.
pub trait Reply {
    /// What the program gets.
    type Raw;
    const AFTER_FAILURE: Self::Raw;

    /// An error loses the device.
    fn raw(self) -> Result<Self::Raw, Error>;
}

impl Reply for Outcome {
    type Raw = vk::Result;
    const AFTER_FAILURE: vk::Result = vk::Result::ERROR_DEVICE_LOST;

    fn raw(self) -> Result<vk::Result, Error> {
        Ok(self.err().unwrap_or(vk::Result::SUCCESS))
    }
}

/// Of commands that have no code to fail with.
macro_rules! plain_replies {
    ($($ty:ty = $failure:expr;)*) => {$(
        impl Reply for $ty {
            type Raw = Self;
            const AFTER_FAILURE: Self = $failure;

            fn raw(self) -> Result<Self, Error> {
                Ok(self)
            }
        }

        impl Reply for Result<$ty, Error> {
            type Raw = $ty;
            const AFTER_FAILURE: $ty = $failure;

            fn raw(self) -> Self {
                self
            }
        }
    )*};
}

plain_replies! {
    () = ();
    u64 = 0;
    vk::PFN_vkVoidFunction = None;
}

/// A closure that captures nothing, and so is known by its type alone.
pub trait Guarded<Parameters> {
    fn entry_point(self) -> unsafe extern "system" fn();
}

macro_rules! guard_each_arity {
    () => {};
    ($first:ident $($rest:ident)*) => {
        guard_each_arity!(@one $first $($rest)*);
        guard_each_arity!($($rest)*);
    };
    (@one $_ignored:ident $($parameter:ident)*) => {
        impl<Body, Who, $($parameter,)* Gives> Guarded<(Who, $($parameter,)*)> for Body
        where
            Body: Fn(Who, $($parameter),*) -> Gives + Copy,
            Who: Caller,
            Gives: Reply,
        {
            #[allow(non_snake_case)]
            fn entry_point(self) -> unsafe extern "system" fn() {
                unsafe extern "system" fn enter<Body, Who, $($parameter,)* Gives>(who: Who, $($parameter: $parameter),*) -> Gives::Raw
                where
                    Body: Fn(Who, $($parameter),*) -> Gives,
                    Who: Caller,
                    Gives: Reply,
                {
                    const { assert!(size_of::<Body>() == 0) };
                    // SAFETY: it has no bytes, and is a copy of the closure that `entry_point` was given.
                    let body: Body = std::mem::zeroed();
                    let reply = catch_unwind(AssertUnwindSafe(|| body(who, $($parameter),*).raw()));
                    reply.unwrap_or_else(|payload| Err(internal_failure(&*payload))).unwrap_or_else(|cause| {
                        who.fail(&cause);
                        Gives::AFTER_FAILURE
                    })
                }
                let enter: unsafe extern "system" fn(_, $($parameter),*) -> _ = enter::<Body, Who, $($parameter,)* Gives>;
                // SAFETY: the program casts it back to the command's own type before it calls it.
                unsafe { std::mem::transmute_copy(&enter) }
            }
        }
    };
}

guard_each_arity!(A B C D E F G H I J K);

/// The entry point of a function with this many parameters.
macro_rules! guarded {
    (1 $function:expr) => { guarded!(@ $function, a) };
    (2 $function:expr) => { guarded!(@ $function, a b) };
    (3 $function:expr) => { guarded!(@ $function, a b c) };
    (4 $function:expr) => { guarded!(@ $function, a b c d) };
    (5 $function:expr) => { guarded!(@ $function, a b c d e) };
    (6 $function:expr) => { guarded!(@ $function, a b c d e f) };
    (7 $function:expr) => { guarded!(@ $function, a b c d e f g) };
    (8 $function:expr) => { guarded!(@ $function, a b c d e f g h) };
    (10 $function:expr) => { guarded!(@ $function, a b c d e f g h i j) };
    (11 $function:expr) => { guarded!(@ $function, a b c d e f g h i j k) };
    (@ $function:expr, $($parameter:ident)*) => {{
        #[allow(unused_unsafe)]
        // SAFETY: only the program calls it, and that keeps to Vulkan's valid usage.
        let body = |$($parameter),*| unsafe { $function($($parameter),*) };
        super::guard::Guarded::entry_point(body)
    }};
}
pub(super) use guarded;
