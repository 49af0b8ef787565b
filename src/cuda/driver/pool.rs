//! lanefold's own pool of memory on a GPU, so that it changes no setting of the pool that other libraries use.

use std::ffi::c_int;
use std::sync::{Mutex, PoisonError};

use super::api::{Driver, Handle, PoolProperties, RELEASE_THRESHOLD};
use crate::Error;

/// The freed memory that the pool keeps for later calls. By default it keeps none, and a call that waits for its
/// stream would map its scratch memory anew each time.
const KEPT_BYTES: u64 = 256 << 20;

/// The driver's limit counts the memory in use too. It follows that in steps of this size, so that most calls leave it alone.
const STEP_BYTES: u64 = 64 << 20;

pub(super) struct Pool {
    driver: &'static Driver,
    pub(super) handle: Handle,
    used_bytes: Mutex<u64>,
}

impl Pool {
    pub(super) fn new(driver: &'static Driver, ordinal: c_int) -> Result<Self, Error> {
        let mut pool = Self { driver, handle: 0, used_bytes: Mutex::new(0) };
        // SAFETY: the properties have the driver's layout, and the pointer is to a handle.
        unsafe { call!(driver, cuMemPoolCreate(&mut pool.handle, &PoolProperties::on(ordinal))) }?;
        pool.keep(KEPT_BYTES).map(|()| pool)
    }

    /// Notes that so many more bytes are in use, or fewer.
    pub(super) fn note(&self, change: i64) -> Result<(), Error> {
        let mut used = self.used_bytes.lock().unwrap_or_else(PoisonError::into_inner);
        let old_steps = *used / STEP_BYTES;
        *used = used.wrapping_add_signed(change);
        match *used / STEP_BYTES {
            steps if steps == old_steps => Ok(()),
            steps => self.keep(steps * STEP_BYTES + KEPT_BYTES),
        }
    }

    fn keep(&self, mut bytes: u64) -> Result<(), Error> {
        // SAFETY: the pool is never destroyed, and that attribute is an integer of 64 bits.
        unsafe {
            call!(
                self.driver,
                cuMemPoolSetAttribute(self.handle, RELEASE_THRESHOLD, (&raw mut bytes).cast())
            )
        }
    }
}
