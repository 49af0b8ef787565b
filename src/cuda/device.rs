//! A GPU and a stream, as users name them.

use std::ffi::c_void;
use std::fmt;

use super::driver::gpu::{Gpu, Stream};
use crate::Error;

/// A GPU, and the stream that work on it is queued on. It is cheap to copy. The arrays of one call must all have the same.
///
/// ```no_run
/// let device = lanefold::cuda::Device::new(0)?;
/// println!("{}", device.name());
/// # Ok::<(), lanefold::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Device(pub(super) Stream);

impl Device {
    /// The GPU with this number, on CUDA's default stream. It uses the GPU's primary context, as PyTorch and candle do.
    ///
    /// It is an error if there is no driver, or no such GPU. NVRTC is needed only by the first reduction.
    pub fn new(ordinal: usize) -> Result<Self, Error> {
        Ok(Self(Stream { gpu: Gpu::get(ordinal)?, handle: 0 }))
    }

    /// The same GPU, with another library's stream: a `CUstream` or a `cudaStream_t`.
    ///
    /// # Safety
    /// The stream must belong to this GPU's primary context, and must not be the per-thread one. It must outlive every use
    /// of the result, and every array that is made with it.
    #[allow(unsafe_code)]
    pub unsafe fn with_stream(&self, stream: *mut c_void) -> Self {
        Self(Stream { handle: stream.expose_provenance(), ..self.0 })
    }

    /// The `CUstream`, which is null for the default one.
    pub fn stream(&self) -> *mut c_void {
        std::ptr::with_exposed_provenance_mut(self.0.handle)
    }

    /// The number of the GPU.
    pub fn ordinal(&self) -> usize {
        self.0.gpu.ordinal
    }

    /// The GPU's model, as the driver names it.
    pub fn name(&self) -> &'static str {
        &self.0.gpu.name
    }

    /// Waits until the stream has run all that is queued on it.
    pub fn synchronize(&self) -> Result<(), Error> {
        self.0.synchronize()
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        (self.ordinal(), self.0.handle) == (other.ordinal(), other.0.handle)
    }
}

impl Eq for Device {}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "GPU {} with stream {:#x}", self.ordinal(), self.0.handle)
    }
}
