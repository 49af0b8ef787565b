//! The part of `cuda.h` that lanefold uses.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::sync::LazyLock;

use crate::Error;

/// A context, a stream, a pool, a module or a function. The driver lets any thread use each.
pub(in crate::cuda) type Handle = usize;

pub(super) const OUT_OF_MEMORY: c_int = 2;
const NO_DEVICE: c_int = 100;
pub(super) const COMPUTE_CAPABILITY: [c_int; 2] = [75, 76];
pub(super) const HAS_POOLS: c_int = 115;
pub(super) const RELEASE_THRESHOLD: c_int = 4;

/// The oldest major version of CUDA that compiles the templates.
pub(super) const OLDEST_MAJOR: c_int = 12;

/// `CUmemPoolProps`.
#[repr(C)]
pub(super) struct PoolProperties {
    allocation_type: c_int,
    handle_types: c_int,
    location_type: c_int,
    ordinal: c_int,
    defaults: [u64; 9],
}

impl PoolProperties {
    /// Those of ordinary memory on a GPU.
    pub(super) fn on(ordinal: c_int) -> Self {
        Self { allocation_type: 1, handle_types: 0, location_type: 1, ordinal, defaults: [0; 9] }
    }
}

library!(Driver {
    fn cuInit(c_uint) -> c_int;
    fn cuDriverGetVersion(*mut c_int) -> c_int;
    fn cuGetErrorName(c_int, *mut *const c_char) -> c_int;
    fn cuDeviceGetCount(*mut c_int) -> c_int;
    fn cuDeviceGet(*mut c_int, c_int) -> c_int;
    fn cuDeviceGetName(*mut c_char, c_int, c_int) -> c_int;
    fn cuDeviceGetAttribute(*mut c_int, c_int, c_int) -> c_int;
    fn cuDevicePrimaryCtxRetain(*mut Handle, c_int) -> c_int;
    fn cuCtxPushCurrent_v2(Handle) -> c_int;
    fn cuCtxPopCurrent_v2(*mut Handle) -> c_int;
    fn cuMemPoolCreate(*mut Handle, *const PoolProperties) -> c_int;
    fn cuMemPoolSetAttribute(Handle, c_int, *mut c_void) -> c_int;
    fn cuMemAllocFromPoolAsync(*mut u64, usize, Handle, Handle) -> c_int;
    fn cuMemFreeAsync(u64, Handle) -> c_int;
    fn cuMemsetD8Async(u64, u8, usize, Handle) -> c_int;
    fn cuMemcpyHtoDAsync_v2(u64, *const c_void, usize, Handle) -> c_int;
    fn cuMemcpyDtoHAsync_v2(*mut c_void, u64, usize, Handle) -> c_int;
    fn cuStreamSynchronize(Handle) -> c_int;
    fn cuModuleLoadData(*mut Handle, *const c_void) -> c_int;
    fn cuModuleGetFunction(*mut Handle, Handle, *const c_char) -> c_int;
    fn cuLaunchKernel(
        Handle, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, Handle, *mut *mut c_void, *mut *mut c_void
    ) -> c_int;
});

/// The driver once it has started, with the major version of CUDA that it has and the number of GPUs.
pub(super) struct Started {
    pub(super) driver: Driver,
    pub(super) major: c_int,
    pub(super) gpus: usize,
}

pub(super) fn started() -> Result<&'static Started, Error> {
    static STARTED: LazyLock<Result<Started, String>> = LazyLock::new(start);
    STARTED.as_ref().map_err(|reason| Error::NoDriver { reason: reason.clone() })
}

fn start() -> Result<Started, String> {
    let driver = Driver::load(if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" })?;
    let (mut version, mut gpus) = (0, 0);
    // SAFETY: the pointers are to integers, and the driver has started before it is asked for its GPUs.
    let outcome = unsafe {
        call!(driver, cuDriverGetVersion(&mut version)).and_then(|()| match (driver.cuInit)(0) {
            0 => call!(driver, cuDeviceGetCount(&mut gpus)),
            NO_DEVICE => Ok(()),
            code => Err(driver.error("cuInit", code)),
        })
    };
    outcome.map_err(|error| error.to_string())?;
    match version / 1000 {
        major @ OLDEST_MAJOR.. => Ok(Started { driver, major, gpus: gpus as usize }),
        major => Err(format!("it is for CUDA {major}, and lanefold needs {OLDEST_MAJOR} or later")),
    }
}

impl Driver {
    #[cold]
    pub(super) fn error(&self, function: &'static str, code: c_int) -> Error {
        let mut name = std::ptr::null();
        // SAFETY: if it succeeds, the driver has given a string that lives as long as it does.
        let name =
            unsafe { ((self.cuGetErrorName)(code, &mut name) == 0).then(|| CStr::from_ptr(name)) };
        let reason =
            name.map_or_else(|| format!("error {code}"), |it| it.to_string_lossy().into_owned());
        Error::Cuda { function, reason }
    }
}
