//! Compiles CUDA C with NVRTC.

use std::ffi::{CStr, CString, c_char, c_int};
use std::sync::OnceLock;

use super::api::{Handle, OLDEST_MAJOR, started};
use crate::Error;

/// The major version that is tried first where no driver says which it has.
const NEWEST_MAJOR: c_int = 13;

/// These keep the CPU's bits: no multiply is fused with an add unasked, and all rounds as IEEE 754 says.
const OPTIONS: [&CStr; 7] = [
    c"--std=c++17",
    c"--fmad=false",
    c"--ftz=false",
    c"--prec-div=true",
    c"--prec-sqrt=true",
    // Each kernel uses only some of the functions in its source.
    c"--diag-suppress=177",
    // The log then tells the registers that each kernel takes, and any spills.
    c"--ptxas-options=--verbose",
];

library!(Nvrtc {
    fn nvrtcGetErrorString(c_int) -> *const c_char;
    fn nvrtcGetNumSupportedArchs(*mut c_int) -> c_int;
    fn nvrtcGetSupportedArchs(*mut c_int) -> c_int;
    fn nvrtcCreateProgram(
        *mut Handle, *const c_char, *const c_char, c_int, *const *const c_char, *const *const c_char
    ) -> c_int;
    fn nvrtcCompileProgram(Handle, c_int, *const *const c_char) -> c_int;
    fn nvrtcGetProgramLogSize(Handle, *mut usize) -> c_int;
    fn nvrtcGetProgramLog(Handle, *mut u8) -> c_int;
    fn nvrtcGetPTXSize(Handle, *mut usize) -> c_int;
    fn nvrtcGetPTX(Handle, *mut u8) -> c_int;
    fn nvrtcGetCUBINSize(Handle, *mut usize) -> c_int;
    fn nvrtcGetCUBIN(Handle, *mut u8) -> c_int;
    fn nvrtcDestroyProgram(*mut Handle) -> c_int;
});

impl Nvrtc {
    /// The newest that compiles for this capability, and whose code the driver can load. That rules out any of a later
    /// major version than the driver's.
    fn get(capability: u32) -> Result<&'static Self, Error> {
        static MAJORS: [OnceLock<Result<Nvrtc, String>>; 16] = [const { OnceLock::new() }; 16];
        let (majors, mut reasons) =
            (OLDEST_MAJOR..started().map_or(NEWEST_MAJOR, |it| it.major) + 1, Vec::new());
        for (major, slot) in majors.zip(&MAJORS).rev() {
            let file = if cfg!(windows) {
                format!("nvrtc64_{major}0_0.dll")
            } else {
                format!("libnvrtc.so.{major}")
            };
            match slot.get_or_init(|| Self::load(&file)) {
                Ok(nvrtc) if nvrtc.capabilities()?.contains(&(capability as c_int)) => {
                    return Ok(nvrtc);
                }
                Ok(_) => reasons.push(format!("{file} is too old or too new for sm_{capability}")),
                Err(reason) => reasons.push(reason.clone()),
            }
        }
        Err(Error::NoNvrtc { reason: reasons.join("; ") })
    }

    fn capabilities(&self) -> Result<Vec<c_int>, Error> {
        let mut count = 0;
        // SAFETY: the pointer is to an integer.
        unsafe { call!(self, nvrtcGetNumSupportedArchs(&mut count)) }?;
        let mut capabilities = vec![0; count as usize];
        // SAFETY: there is room for as many as it said.
        unsafe { call!(self, nvrtcGetSupportedArchs(capabilities.as_mut_ptr())) }?;
        Ok(capabilities)
    }

    fn error(&self, function: &'static str, code: c_int) -> Error {
        // SAFETY: it gives a string that lives as long as the library does, for any code.
        let reason = unsafe { CStr::from_ptr((self.nvrtcGetErrorString)(code)) };
        Error::Cuda { function, reason: reason.to_string_lossy().into_owned() }
    }
}

/// What NVRTC makes of some source.
pub struct Compiled {
    /// The machine code.
    pub(super) cubin: Vec<u8>,
    /// The assembly that it was made from.
    pub ptx: String,
    /// The warnings, and the report on registers.
    pub log: String,
}

struct Program(&'static Nvrtc, Handle);

impl Drop for Program {
    fn drop(&mut self) {
        // SAFETY: the program is this value's own, and is not used again.
        unsafe { (self.0.nvrtcDestroyProgram)(&mut self.1) };
    }
}

/// Compiles `source` for a compute capability, such as 90 for 9.0.
pub fn compile(source: &str, capability: u32) -> Result<Compiled, Error> {
    let nvrtc = Nvrtc::get(capability)?;
    let [source, architecture] = [source.to_owned(), format!("--gpu-architecture=sm_{capability}")]
        .map(|text| CString::new(text).expect("generated text has no NUL"));
    let (mut handle, none) = (0, std::ptr::null());
    // SAFETY: both strings end with a NUL, and there are no headers.
    unsafe {
        call!(
            nvrtc,
            nvrtcCreateProgram(
                &mut handle,
                source.as_ptr(),
                c"lanefold.cu".as_ptr(),
                0,
                none,
                none
            )
        )
    }?;
    let _program = Program(nvrtc, handle);

    macro_rules! read {
        ($size:ident, $read:ident) => {{
            let mut size = 0;
            // SAFETY: the program is alive, and the pointer is to a size.
            unsafe { call!(nvrtc, $size(handle, &mut size)) }?;
            let mut bytes = vec![0; size];
            // SAFETY: there is room for as many bytes as NVRTC said that it writes.
            unsafe { call!(nvrtc, $read(handle, bytes.as_mut_ptr())) }?;
            bytes
        }};
    }
    let text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).trim_end_matches('\0').to_owned();

    let options = Vec::from_iter(OPTIONS.into_iter().chain([&*architecture]).map(CStr::as_ptr));
    // SAFETY: the program is alive, and so are that many strings.
    let outcome = unsafe {
        call!(nvrtc, nvrtcCompileProgram(handle, options.len() as c_int, options.as_ptr()))
    };
    let log = text(read!(nvrtcGetProgramLogSize, nvrtcGetProgramLog));
    if let Err(Error::Cuda { function, reason }) = outcome {
        return Err(Error::Cuda {
            function,
            reason: format!("{reason}, for sm_{capability}\n{log}"),
        });
    }
    Ok(Compiled {
        cubin: read!(nvrtcGetCUBINSize, nvrtcGetCUBIN),
        ptx: text(read!(nvrtcGetPTXSize, nvrtcGetPTX)),
        log,
    })
}
