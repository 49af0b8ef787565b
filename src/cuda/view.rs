//! Borrowed arrays on a GPU: parts of lanefold's own, or another library's.

use std::marker::PhantomData;
use std::ops::RangeBounds;

use super::device::Device;
use super::value::Value;
use crate::Error;
use crate::array::{Layout, check_disjoint, checked_size};

/// Elements on a GPU, with their type erased. Whoever holds it has borrowed all that its layout names.
#[derive(Clone, Debug)]
pub(super) struct Placed {
    pub(super) device: Device,
    /// That of the data, which the layout's offset counts from.
    pub(super) address: u64,
    pub(super) value_bytes: usize,
    pub(super) layout: Layout,
}

impl Placed {
    /// The address of an index in the data.
    pub(super) fn address_of(&self, index: usize) -> u64 {
        self.address.wrapping_add(index.wrapping_mul(self.value_bytes) as u64)
    }

    pub(super) fn first(&self) -> u64 {
        self.address_of(self.layout.offset)
    }

    /// Another library's elements, of which the one at index 0 of every axis is at `first`.
    fn foreign<T>(
        device: Device,
        first: u64,
        shape: &[usize],
        strides: &[isize],
    ) -> Result<Self, Error> {
        let (size, value_bytes) = (checked_size(shape)?, size_of::<T>());
        if strides.len() != shape.len() {
            return Err(Error::StrideCount { rank: shape.len(), strides: strides.len() });
        }
        let layout = Layout::of_axes(shape.iter().copied().zip(strides.iter().copied()), 0);
        if size == 0 {
            return Ok(Self { device, address: first, value_bytes, layout });
        }
        let (lowest, highest) = layout.reach();
        let address = |index: i128| {
            i64::try_from(index.checked_mul(value_bytes as i128)?.checked_add(first.into())?).ok()
        };
        let fault = match (address(lowest), address(highest)) {
            _ if first == 0 => "is null",
            _ if !first.is_multiple_of(align_of::<T>() as u64) => "is not aligned for its type",
            (Some(address @ 1..), Some(_)) => {
                let layout = Layout { offset: -lowest as usize, ..layout };
                return Ok(Self { device, address: address as u64, value_bytes, layout });
            }
            _ => "has strides that reach outside all memory",
        };
        Err(Error::DevicePointer { address: first, fault })
    }
}

/// Elements on a GPU, seen as an array with any strides. Making or changing a view never copies them.
///
/// ```no_run
/// use lanefold::cuda::{self, Device};
///
/// let x = Device::new(0)?.upload(&[1.0f32, 2.0, 3.0, 4.0])?;
/// let transposed = x.view().reshape(&[2, 2])?.permute(&[1, 0])?;
/// let sums = cuda::reduce(lanefold::op::Sum, &transposed).axis(1).run()?;
/// assert_eq!(sums.download()?.as_slice(), [4.0, 6.0]);
/// # Ok::<(), lanefold::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct View<'a, T> {
    pub(super) placed: Placed,
    borrow: PhantomData<&'a [T]>,
}

/// The same for an output, in which no two elements overlap.
#[derive(Debug)]
pub struct ViewMut<'a, T> {
    pub(super) placed: Placed,
    borrow: PhantomData<&'a mut [T]>,
}

/// Defines what both kinds of view have. `$this` is how a change takes the old view.
macro_rules! shared {
    ($view:ident, $this:ty) => {
        impl<T> $view<'_, T> {
            pub(super) fn of(placed: Placed) -> Self {
                Self { placed, borrow: PhantomData }
            }

            /// The GPU and the stream that it belongs to.
            pub fn device(&self) -> Device {
                self.placed.device
            }

            /// The device pointer of the element at index 0 of every axis.
            pub fn address(&self) -> u64 {
                self.placed.first()
            }

            /// The length of each axis.
            pub fn shape(&self) -> &[usize] {
                self.placed.layout.shape()
            }

            /// The distance between neighbours along each axis, in elements.
            pub fn strides(&self) -> &[isize] {
                self.placed.layout.strides()
            }

            /// As [`View::permute`](crate::View::permute).
            pub fn permute(self: $this, axes: &[isize]) -> Result<Self, Error> {
                Ok(Self::of(Placed { layout: self.placed.layout.permute(axes)?, ..self.placed }))
            }

            /// As [`View::slice_axis`](crate::View::slice_axis).
            pub fn slice_axis(
                self: $this,
                axis: isize,
                range: impl RangeBounds<usize>,
                step: isize,
            ) -> Result<Self, Error> {
                Ok(Self::of(Placed {
                    layout: self.placed.layout.slice_axis(axis, range, step)?,
                    ..self.placed
                }))
            }

            /// As [`View::insert_axis`](crate::View::insert_axis).
            pub fn insert_axis(self: $this, axis: isize) -> Result<Self, Error> {
                Ok(Self::of(Placed {
                    layout: self.placed.layout.insert_axis(axis)?,
                    ..self.placed
                }))
            }

            /// As [`View::reshape`](crate::View::reshape).
            pub fn reshape(self: $this, shape: &[usize]) -> Result<Self, Error> {
                Ok(Self::of(Placed { layout: self.placed.layout.reshape(shape)?, ..self.placed }))
            }
        }
    };
}

shared!(View, &Self);
shared!(ViewMut, Self);

#[allow(unsafe_code)]
impl<T: Value> View<'_, T> {
    /// Borrows another library's tensor, with no copy. `address` is the device pointer of the element at index 0 of
    /// every axis, as PyTorch's `data_ptr` gives it. Strides count elements, and may be negative or 0.
    ///
    /// ```no_run
    /// use lanefold::cuda::{self, Device, View};
    ///
    /// # let (pointer, stream) = (256, std::ptr::null_mut());
    /// // SAFETY: the tensor and its stream outlive these calls, and only that stream writes the tensor.
    /// let tensor = unsafe {
    ///     let device = Device::new(0)?.with_stream(stream);
    ///     View::<f32>::from_raw_parts(device, pointer, &[8, 768], &[768, 1])?
    /// };
    /// let means = cuda::reduce(lanefold::op::Mean, &tensor).axis(-1).run()?;
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    ///
    /// # Safety
    /// Each element must be a valid `T` in memory that the device's GPU can read. The work that writes them must be done, or
    /// be ordered before later work on the device's stream, as it is if it was queued there. A call only queues its work, so the
    /// elements must stay allocated and unchanged until the device's stream has run it. Freeing or writing them on
    /// that same stream is fine once the view is gone.
    pub unsafe fn from_raw_parts(
        device: Device,
        address: u64,
        shape: &[usize],
        strides: &[isize],
    ) -> Result<Self, Error> {
        Placed::foreign::<T>(device, address, shape, strides).map(Self::of)
    }

    /// As [`View::broadcast_to`](crate::View::broadcast_to).
    pub fn broadcast_to(&self, shape: &[usize]) -> Result<Self, Error> {
        Ok(Self::of(Placed { layout: self.placed.layout.broadcast_to(shape)?, ..self.placed }))
    }
}

#[allow(unsafe_code)]
impl<T: Value> ViewMut<'_, T> {
    /// As [`View::from_raw_parts`], for an output. It is an error if two elements overlap.
    ///
    /// # Safety
    /// The GPU must be able to write each element. Until the device's stream has run a call, they must stay allocated,
    /// and nothing else may read or write them: no other stream, and no input of that call.
    pub unsafe fn from_raw_parts(
        device: Device,
        address: u64,
        shape: &[usize],
        strides: &[isize],
    ) -> Result<Self, Error> {
        let placed = Placed::foreign::<T>(device, address, shape, strides)?;
        check_disjoint(&placed.layout).map(|()| Self::of(placed))
    }
}

impl<'a, T> From<&View<'a, T>> for View<'a, T> {
    fn from(view: &Self) -> Self {
        Self::of(view.placed.clone())
    }
}

impl<'a, T> From<&'a mut ViewMut<'_, T>> for ViewMut<'a, T> {
    fn from(view: &'a mut ViewMut<'_, T>) -> Self {
        Self::of(view.placed.clone())
    }
}
