//! The few functions of LLVM's C API that the JIT calls. They are the same from LLVM 15 on.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::path::Path;

use libloading::Library;

/// Any of LLVM's opaque references.
pub type Ref = *mut c_void;
type Text = *const c_char;

macro_rules! api {
    ($($name:ident($($parameter:ty),*) $(-> $result:ty)?;)*) => {
        #[expect(non_snake_case)]
        pub struct Api {
            $(pub $name: unsafe extern "C" fn($($parameter),*) $(-> $result)?,)*
        }

        impl Api {
            fn bind(library: &Library) -> Result<Self, libloading::Error> {
                // SAFETY: each signature is that of LLVM's header.
                unsafe { Ok(Self { $($name: *library.get(concat!("LLVM", stringify!($name)).as_bytes())?,)* }) }
            }
        }
    };
}

api! {
    ParseCommandLineOptions(c_int, *const Text, Text);
    ContextCreate() -> Ref;
    ContextDispose(Ref);
    CreateMemoryBufferWithMemoryRangeCopy(Text, usize, Text) -> Ref;
    GetBufferStart(Ref) -> Text;
    GetBufferSize(Ref) -> usize;
    DisposeMemoryBuffer(Ref);
    ParseIRInContext(Ref, Ref, *mut Ref, *mut Text) -> c_int;
    GetTargetFromTriple(Text, *mut Ref, *mut Text) -> c_int;
    GetHostCPUName() -> Text;
    CreateTargetMachine(Ref, Text, Text, Text, c_int, c_int, c_int) -> Ref;
    DisposeTargetMachine(Ref);
    TargetMachineEmitToMemoryBuffer(Ref, Ref, c_int, *mut Text, *mut Ref) -> c_int;
    CreatePassBuilderOptions() -> Ref;
    DisposePassBuilderOptions(Ref);
    RunPasses(Ref, Text, Ref, Ref) -> Ref;
    GetErrorMessage(Ref) -> Text;
    OrcCreateLLJIT(*mut Ref, Ref) -> Ref;
    OrcLLJITGetTripleString(Ref) -> Text;
    OrcLLJITGetDataLayoutStr(Ref) -> Text;
    OrcLLJITGetMainJITDylib(Ref) -> Ref;
    OrcJITDylibCreateResourceTracker(Ref) -> Ref;
    OrcLLJITAddObjectFileWithRT(Ref, Ref, Ref) -> Ref;
    OrcLLJITLookup(Ref, *mut u64, Text) -> Ref;
    OrcResourceTrackerRemove(Ref) -> Ref;
    OrcReleaseResourceTracker(Ref);
    ConsumeError(Ref);
}

impl Api {
    /// Loads the library for good, and initialises its back end for this machine.
    pub fn load(path: &Path) -> Result<Self, libloading::Error> {
        let back_end = if cfg!(target_arch = "x86_64") { "X86" } else { "AArch64" };
        // SAFETY: the file is trusted to be a libLLVM, whose initialisers take no arguments and may run
        // twice. It is never unloaded, so its functions may be kept.
        unsafe {
            let library = std::mem::ManuallyDrop::new(Library::new(path)?);
            for part in ["TargetInfo", "Target", "TargetMC", "AsmPrinter"] {
                library.get::<unsafe extern "C" fn()>(
                    format!("LLVMInitialize{back_end}{part}").as_bytes(),
                )?();
            }
            Self::bind(&library)
        }
    }

    /// A new `LLVMMemoryBufferRef`, for a call that takes it over.
    pub fn buffer_of(&self, bytes: &[u8]) -> Ref {
        // SAFETY: it copies these bytes and the empty name.
        unsafe {
            (self.CreateMemoryBufferWithMemoryRangeCopy)(
                bytes.as_ptr().cast(),
                bytes.len(),
                c"".as_ptr(),
            )
        }
    }

    /// # Safety
    ///
    /// `error` must be null or an `LLVMErrorRef` that nothing has consumed.
    pub unsafe fn check(&self, error: Ref) -> Result<(), String> {
        // SAFETY: the caller's promise.
        if error.is_null() { Ok(()) } else { Err(unsafe { text((self.GetErrorMessage)(error)) }) }
    }
}

/// # Safety
///
/// `pointer` must be a C string.
pub unsafe fn text(pointer: Text) -> String {
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(pointer) }.to_string_lossy().into_owned()
}
