//! Arrays that own their memory on a GPU, and the copies to and from it.

use std::fmt;
use std::marker::PhantomData;

use super::device::Device;
use super::driver::buffer::Buffer;
use super::value::{Element, Value};
use super::view::{Placed, View, ViewMut};
use crate::Error;
use crate::array::{Layout, Shape, checked_size, reserve};
use crate::engine::indexing::Placing;
use crate::input::arrays::Input;
use crate::input::source::Lent;
use crate::simd::Supported;

/// An input that is not row-major is uploaded through a buffer of this size.
const STAGED_BYTES: usize = 4 << 20;

/// A row-major array that owns its memory on a GPU. [`Device::upload`] makes one, and so does each reduction.
///
/// ```no_run
/// let x = lanefold::cuda::Device::new(0)?.upload(&[1u8, 2, 3, 4])?.reshape(&[2, 2])?;
/// assert_eq!(x.download()?[[1, 0]], 3);
/// # Ok::<(), lanefold::Error>(())
/// ```
pub struct Array<T> {
    buffer: Buffer,
    shape: Shape,
    values: PhantomData<T>,
}

impl Device {
    /// Copies any [`Input`] to the GPU, as a row-major array of the same shape. It returns once that is done.
    pub fn upload<X: Input<Elem: Element> + ?Sized>(
        &self,
        input: &X,
    ) -> Result<Array<X::Elem>, Error> {
        let input = input.lend();
        let mut array = Array::unwritten(*self, input.dims.shape())?;
        if !array.shape.contains(&0) {
            upload(&input, &mut array.buffer)?;
        }
        Ok(array)
    }

    /// An array whose numbers are all 0.
    pub fn zeros<T: Value>(&self, shape: &[usize]) -> Result<Array<T>, Error> {
        let buffer = Buffer::zeroed(self.0, checked_size(shape)?, size_of::<T>())?;
        Ok(Array { buffer, shape: shape.into(), values: PhantomData })
    }
}

fn upload(Lent { source, dims }: &Lent<'_>, buffer: &mut Buffer) -> Result<(), Error> {
    let (size, bytes) = (dims.shape().iter().product::<usize>(), source.element_bytes());
    if let Some(data) = source.in_place().filter(|it| it.owns_gaps() && dims.is_row_major()) {
        return buffer.write(0, &data.with_gaps()[dims.offset() * bytes..][..size * bytes]);
    }
    let (placing, room) = (Placing::of(dims), size.min(STAGED_BYTES / bytes));
    let mut words = vec![0u64; (room * bytes).div_ceil(size_of::<u64>())];
    let stage: &mut [u8] = bytemuck::cast_slice_mut(&mut words);
    for start in (0..size).step_by(room) {
        let (mut next, end) = (start, size.min(start + room));
        while next < end {
            let piece = placing.order.piece(placing.first, next..end);
            source.copy(Supported::detect(), &piece, &mut stage[(next - start) * bytes..]);
            next += piece.size();
        }
        buffer.write(start * bytes, &stage[..(end - start) * bytes])?;
    }
    Ok(())
}

impl<T: Value> Array<T> {
    /// No user may get it until work that writes every element is queued.
    pub(super) fn unwritten(device: Device, shape: &[usize]) -> Result<Self, Error> {
        let buffer = Buffer::new(device.0, checked_size(shape)?, size_of::<T>())?;
        Ok(Self { buffer, shape: shape.into(), values: PhantomData })
    }

    /// The GPU and the stream that it belongs to.
    pub fn device(&self) -> Device {
        Device(self.buffer.stream)
    }

    /// The device pointer of the first element, or 0 if there is none. The elements are ready for later work on the
    /// same stream, and for any other once [`Device::synchronize`] has returned. Other streams must be done with them
    /// before the array is dropped.
    pub fn address(&self) -> u64 {
        self.buffer.address
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The same elements under another shape of the same size. Nothing is copied.
    pub fn reshape(self, shape: &[usize]) -> Result<Self, Error> {
        self.view().reshape(shape)?;
        Ok(Self { shape: shape.into(), ..self })
    }

    /// Waits for the stream's work so far, and copies the elements to the host.
    #[allow(unsafe_code)]
    pub fn download(&self) -> Result<crate::Array<T>, Error> {
        let (size, mut values) = (self.size(), Vec::new());
        reserve(&mut values, size, &self.shape)?;
        // SAFETY: the buffer has that many values, and all were written. Kernels write a `bool` only as 0 or 1, and any
        // bits are valid for the other types.
        unsafe {
            self.buffer
                .stream
                .download(self.address(), &mut values.spare_capacity_mut()[..size])?;
            values.set_len(size);
        }
        Ok(crate::Array::new(values, self.shape.clone()))
    }

    /// A view of the whole array.
    pub fn view(&self) -> View<'_, T> {
        View::of(self.placed(Layout::packed(&self.shape, 0)))
    }

    /// A mutable view of the whole array, to write results into.
    pub fn view_mut(&mut self) -> ViewMut<'_, T> {
        ViewMut::of(self.placed(Layout::packed(&self.shape, 0)))
    }

    /// As [`View::strided`](crate::View::strided), over the array's elements in row-major order.
    pub fn strided(
        &self,
        shape: &[usize],
        strides: &[isize],
        offset: usize,
    ) -> Result<View<'_, T>, Error> {
        Ok(View::of(self.placed(Layout::strided(shape, strides, offset, self.size())?)))
    }

    fn size(&self) -> usize {
        self.shape.iter().product()
    }

    fn placed(&self, layout: Layout) -> Placed {
        Placed {
            device: self.device(),
            address: self.address(),
            value_bytes: size_of::<T>(),
            layout,
        }
    }

    /// The elements `E` that lie `offset` bytes into each value. An element's size is its alignment, and so divides a value's.
    fn field<E: Element>(&self, offset: usize) -> View<'_, E> {
        let mut layout = Layout::packed(&self.shape, 0);
        layout
            .strides
            .iter_mut()
            .for_each(|it| *it = it.wrapping_mul((size_of::<T>() / size_of::<E>()) as isize));
        View::of(Placed {
            address: self.address() + offset as u64,
            value_bytes: size_of::<E>(),
            ..self.placed(layout)
        })
    }
}

macro_rules! unzip {
    ($(($($field:ident $index:tt),*))*) => {$(
        impl<$($field: Element),*> Array<($($field,)*)> {
            /// A strided view of each field of the results, with no copy.
            #[allow(clippy::type_complexity)]
            pub fn unzip(&self) -> ($(View<'_, $field>,)*) {
                let offsets = unzip!(@offsets ($($field,)*), $($index)*);
                ($(self.field(offsets[$index]),)*)
            }
        }
    )*};
    (@offsets $tuple:ty, $($index:tt)*) => { [$(std::mem::offset_of!($tuple, $index)),*] };
}

unzip! {
    (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3) (A 0, B 1, C 2, D 3, E 4) (A 0, B 1, C 2, D 3, E 4, F 5)
}

impl<'a, T: Value> From<&'a Array<T>> for View<'a, T> {
    fn from(array: &'a Array<T>) -> Self {
        array.view()
    }
}

impl<'a, T: Value> From<&'a mut Array<T>> for ViewMut<'a, T> {
    fn from(array: &'a mut Array<T>) -> Self {
        array.view_mut()
    }
}

impl<T: Value> fmt::Debug for Array<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Array")
            .field("device", &self.device())
            .field("shape", &self.shape)
            .finish_non_exhaustive()
    }
}
