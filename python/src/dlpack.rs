//! NumPy reads DLPack's tensors, except those of `bfloat16`, which it lacks.

#![allow(unsafe_code)]

use std::ffi::c_void;

use pyo3::prelude::*;
use pyo3::types::PyCapsule;

/// The start of `DLTensor`, which `dlpack.h` has kept the same in every version.
#[repr(C)]
struct Tensor {
    data: *mut c_void,
    device: [i32; 2],
    rank: i32,
    code: u8,
    bits: u8,
}

/// The start of `DLManagedTensorVersioned`, for major version 1.
#[repr(C)]
struct Versioned {
    version: [u32; 2],
    context: *mut c_void,
    deleter: *mut c_void,
    flags: u64,
    tensor: Tensor,
}

const UNSIGNED: u8 = 1;
const BFLOAT: u8 = 4;

/// Makes a new capsule's tensor one of `uint16` if it is one of `bfloat16`, and returns whether it was.
#[pyfunction]
pub fn retype_bfloat16(capsule: &Bound<'_, PyCapsule>) -> PyResult<bool> {
    // SAFETY: by the protocol, each name promises that structure, which is the consumer's until it calls the deleter.
    unsafe {
        let tensor = if capsule.is_valid_checked(Some(c"dltensor_versioned")) {
            let versioned =
                capsule.pointer_checked(Some(c"dltensor_versioned"))?.cast::<Versioned>().as_ptr();
            if (*versioned).version[0] != 1 {
                return Ok(false);
            }
            &raw mut (*versioned).tensor
        } else {
            capsule.pointer_checked(Some(c"dltensor"))?.cast::<Tensor>().as_ptr()
        };
        let is_bfloat16 = ((*tensor).code, (*tensor).bits) == (BFLOAT, 16);
        if is_bfloat16 {
            (*tensor).code = UNSIGNED;
        }
        Ok(is_bfloat16)
    }
}
