//! One GPU, with the kernels that it has loaded, and a stream of work on it.

use std::collections::HashMap;
use std::ffi::{CStr, c_int};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::api::{COMPUTE_CAPABILITY, Driver, HAS_POOLS, Handle, started};
use super::nvrtc::compile;
use super::pool::Pool;
use crate::Error;
use crate::cuda::job::{GROUP_THREADS, Job};
use crate::cuda::kernel::{Kernel, SourceKey};

/// The threads of a warp take different branches between shuffles, which only Volta and later allow.
const OLDEST_CAPABILITY: u32 = 70;

/// It is opened once, and lasts as long as the process.
pub(in crate::cuda) struct Gpu {
    pub(super) driver: &'static Driver,
    pub(in crate::cuda) ordinal: usize,
    pub(in crate::cuda) name: String,
    capability: u32,
    /// The primary one, which CUDA's runtime uses, and so PyTorch and candle too.
    context: Handle,
    pub(super) pool: Pool,
    /// Each has a lock of its own, so that a call waits for no other kernel to compile.
    modules: Mutex<HashMap<SourceKey, Arc<Mutex<Option<Handle>>>>>,
}

/// What these locks guard is whole at every moment, so a panic under one leaves nothing broken.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Makes a context current, and gives the thread its own back afterwards.
pub(super) struct Entered(&'static Driver);

impl Entered {
    fn new(driver: &'static Driver, context: Handle) -> Result<Self, Error> {
        // SAFETY: the context is retained, and never released.
        unsafe { call!(driver, cuCtxPushCurrent_v2(context)) }.map(|()| Self(driver))
    }
}

impl Drop for Entered {
    fn drop(&mut self) {
        // SAFETY: it pops the context that `new` pushed on this thread.
        unsafe { (self.0.cuCtxPopCurrent_v2)(&mut 0) };
    }
}

impl Gpu {
    pub(in crate::cuda) fn get(ordinal: usize) -> Result<&'static Self, Error> {
        static OPENED: Mutex<Vec<&Gpu>> = Mutex::new(Vec::new());
        let mut opened = lock(&OPENED);
        if let Some(gpu) = opened.iter().find(|it| it.ordinal == ordinal) {
            return Ok(gpu);
        }
        let gpu = Box::leak(Box::new(Self::open(ordinal)?));
        opened.push(gpu);
        Ok(gpu)
    }

    fn open(ordinal: usize) -> Result<Self, Error> {
        let (driver, count) = started().map(|it| (&it.driver, it.gpus))?;
        if ordinal >= count {
            return Err(Error::NoDevice { ordinal, count });
        }
        let (mut device, mut name, [mut major, mut minor, mut has_pools], mut context) =
            (0, [0u8; 256], [0; 3], 0);
        // SAFETY: the driver has started, and each pointer is to room for what its function writes.
        unsafe {
            call!(driver, cuDeviceGet(&mut device, ordinal as c_int))?;
            call!(
                driver,
                cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as c_int - 1, device)
            )?;
            call!(driver, cuDeviceGetAttribute(&mut major, COMPUTE_CAPABILITY[0], device))?;
            call!(driver, cuDeviceGetAttribute(&mut minor, COMPUTE_CAPABILITY[1], device))?;
            call!(driver, cuDeviceGetAttribute(&mut has_pools, HAS_POOLS, device))?;
        }
        let name =
            CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned();
        let capability = (10 * major + minor) as u32;
        if capability < OLDEST_CAPABILITY || has_pools == 0 {
            let lacks = if has_pools == 0 {
                "support for memory pools"
            } else {
                "compute capability 7.0 or later"
            };
            return Err(Error::Cuda {
                function: "opening a GPU",
                reason: format!("{name} lacks {lacks}"),
            });
        }
        // SAFETY: the device is one that the driver gave, and the pointer is to a handle.
        unsafe { call!(driver, cuDevicePrimaryCtxRetain(&mut context, device)) }?;
        let _entered = Entered::new(driver, context)?;
        let pool = Pool::new(driver, ordinal as c_int)?;
        Ok(Self { driver, ordinal, name, capability, context, pool, modules: Mutex::default() })
    }

    pub(super) fn enter(&self) -> Result<Entered, Error> {
        Entered::new(self.driver, self.context)
    }

    /// The kernel's function, which is compiled and loaded if this is its first use.
    fn function(&self, kernel: Kernel<'_>, _: &Entered) -> Result<Handle, Error> {
        let slot = Arc::clone(lock(&self.modules).entry(kernel.key()).or_default());
        let (mut slot, mut function) = (lock(&slot), 0);
        let mut module = slot.unwrap_or_default();
        if slot.is_none() {
            let cubin = compile(&kernel.source(), self.capability)?.cubin;
            // SAFETY: the image is whole, as NVRTC made it.
            unsafe { call!(self.driver, cuModuleLoadData(&mut module, cubin.as_ptr().cast())) }?;
            *slot = Some(module);
        }
        // SAFETY: the module is never unloaded, and the name ends with a NUL.
        unsafe {
            call!(self.driver, cuModuleGetFunction(&mut function, module, kernel.name().as_ptr()))
        }?;
        Ok(function)
    }
}

/// A queue of work on a GPU, which runs in order.
#[derive(Clone, Copy)]
pub(in crate::cuda) struct Stream {
    pub(in crate::cuda) gpu: &'static Gpu,
    /// It is 0, for the default stream, or one that the user has promised to keep alive.
    pub(in crate::cuda) handle: Handle,
}

impl Stream {
    pub(in crate::cuda) fn synchronize(self) -> Result<(), Error> {
        let _entered = self.gpu.enter()?;
        // SAFETY: the stream is alive.
        unsafe { call!(self.gpu.driver, cuStreamSynchronize(self.handle)) }
    }

    /// Queues a kernel, with this many groups of threads. Each kernel loops until its work is done.
    ///
    /// # Safety
    /// All that the kernel reads or writes for this job must be memory of the GPU, which stays allocated, and which
    /// nothing else writes, until the stream has run it.
    pub(in crate::cuda) unsafe fn launch(
        self,
        kernel: Kernel<'_>,
        groups: u32,
        job: &Job,
    ) -> Result<(), Error> {
        let entered = self.gpu.enter()?;
        let function = self.gpu.function(kernel, &entered)?;
        let (mut arguments, threads) =
            ([std::ptr::from_ref(job).cast_mut().cast()], GROUP_THREADS as u32);
        let (arguments, extra) = (arguments.as_mut_ptr(), std::ptr::null_mut());
        // SAFETY: every kernel takes one `Job`, which the driver copies before it returns. The rest is the caller's promise.
        unsafe {
            call!(
                self.gpu.driver,
                cuLaunchKernel(
                    function,
                    groups,
                    1,
                    1,
                    threads,
                    1,
                    1,
                    0,
                    self.handle,
                    arguments,
                    extra
                )
            )
        }
    }
}
