//! Memory on a GPU. It is allocated, copied and freed in the order of its stream.

use std::mem::MaybeUninit;

use bytemuck::Pod;

use super::api::OUT_OF_MEMORY;
use super::gpu::Stream;
use crate::Error;

pub(in crate::cuda) struct Buffer {
    pub(in crate::cuda) stream: Stream,
    /// It is 0 for no bytes.
    pub(in crate::cuda) address: u64,
    bytes: usize,
}

impl Buffer {
    /// Room for `count` values, which holds anything.
    pub(in crate::cuda) fn new(
        stream: Stream,
        count: usize,
        value_bytes: usize,
    ) -> Result<Self, Error> {
        let (Stream { gpu, handle }, too_large) =
            (stream, Error::DeviceMemory { count, value_bytes });
        let Some(bytes) = count.checked_mul(value_bytes).filter(|&it| it <= isize::MAX as usize)
        else {
            return Err(too_large);
        };
        let (_entered, mut address) = (gpu.enter()?, 0);
        if bytes > 0 {
            // SAFETY: the pool and the stream are alive, and the pointer is to an address.
            match unsafe {
                (gpu.driver.cuMemAllocFromPoolAsync)(&mut address, bytes, gpu.pool.handle, handle)
            } {
                0 => {}
                OUT_OF_MEMORY => return Err(too_large),
                code => return Err(gpu.driver.error("cuMemAllocFromPoolAsync", code)),
            }
        }
        let buffer = Self { stream, address, bytes };
        gpu.pool.note(bytes as i64).map(|()| buffer)
    }

    pub(in crate::cuda) fn zeroed(
        stream: Stream,
        count: usize,
        value_bytes: usize,
    ) -> Result<Self, Error> {
        let (buffer, _entered) = (Self::new(stream, count, value_bytes)?, stream.gpu.enter()?);
        if buffer.bytes > 0 {
            // SAFETY: it has that many bytes.
            unsafe {
                call!(
                    stream.gpu.driver,
                    cuMemsetD8Async(buffer.address, 0, buffer.bytes, stream.handle)
                )
            }?;
        }
        Ok(buffer)
    }

    /// Copies some bytes to the buffer from `offset` on, and waits for that.
    pub(in crate::cuda) fn write(&mut self, offset: usize, source: &[u8]) -> Result<(), Error> {
        assert!(offset <= self.bytes && source.len() <= self.bytes - offset);
        let (Stream { gpu, handle }, target) = (self.stream, self.address + offset as u64);
        let _entered = gpu.enter()?;
        // SAFETY: both sides have that many bytes, and the source is borrowed until the stream has run.
        unsafe {
            call!(
                gpu.driver,
                cuMemcpyHtoDAsync_v2(target, source.as_ptr().cast(), source.len(), handle)
            )
        }?;
        self.stream.synchronize()
    }

    /// What it starts with, once the stream's work so far is done.
    pub(in crate::cuda) fn read<P: Pod>(&self) -> Result<P, Error> {
        assert!(size_of::<P>() <= self.bytes);
        // SAFETY: the buffer has that many bytes.
        unsafe { self.stream.read(self.address) }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        let Stream { gpu, handle } = self.stream;
        if self.bytes > 0
            && let Ok(_entered) = gpu.enter()
        {
            // SAFETY: the memory is this value's own. The stream frees it after the work that is queued on it.
            unsafe { (gpu.driver.cuMemFreeAsync)(self.address, handle) };
            _ = gpu.pool.note(-(self.bytes as i64));
        }
    }
}

impl Stream {
    /// Fills `target` from the GPU, once the stream's work so far is done.
    ///
    /// # Safety
    /// The GPU must have that many bytes at `address`.
    pub(in crate::cuda) unsafe fn download<T>(
        self,
        address: u64,
        target: &mut [MaybeUninit<T>],
    ) -> Result<(), Error> {
        let (_entered, bytes) = (self.gpu.enter()?, size_of_val(target));
        if bytes > 0 {
            // SAFETY: the caller's promise, and the target is borrowed until the stream has run.
            unsafe {
                call!(
                    self.gpu.driver,
                    cuMemcpyDtoHAsync_v2(target.as_mut_ptr().cast(), address, bytes, self.handle)
                )
            }?;
        }
        self.synchronize()
    }

    /// The same, for one value.
    ///
    /// # Safety
    /// As for `download`.
    pub(in crate::cuda) unsafe fn read<P: Pod>(self, address: u64) -> Result<P, Error> {
        let mut value = [MaybeUninit::<P>::zeroed()];
        // SAFETY: the caller's promise, and any bytes are a valid `P`.
        unsafe { self.download(address, &mut value).map(|()| value[0].assume_init()) }
    }
}
