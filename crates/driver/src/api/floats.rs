//! Keeps the program's floating-point modes from the engines.
//!
//! A program built with `-ffast-math` flushes subnormals, and a new thread inherits that.

/// Room for any `fenv_t`.
#[repr(C, align(16))]
struct Environment([u8; 64]);

unsafe extern "C" {
    fn fegetenv(environment: *mut Environment) -> i32;
    fn fesetenv(environment: *const Environment) -> i32;
}

impl Drop for Environment {
    fn drop(&mut self) {
        // SAFETY: `fegetenv` filled it in.
        unsafe { fesetenv(self) };
    }
}

pub fn with_default_modes<T>(work: impl FnOnce() -> T) -> T {
    const FE_DFL_ENV: *const Environment = std::ptr::without_provenance(usize::MAX);
    if !cfg!(target_os = "linux") {
        return work();
    }
    let mut saved = Environment([0; _]);
    // SAFETY: there is room, and Linux's C libraries spell the default so.
    unsafe {
        fegetenv(&mut saved);
        fesetenv(FE_DFL_ENV);
    }
    work()
}
