//! Where ndarray's arrays become inputs and outputs. That crate keeps every element of a view inside one
//! allocation, and those of a mutable view distinct.

#![allow(unsafe_code)]

use ndarray::{ArrayBase, ArrayD, ArrayRef, Data, DataMut, Dimension, RawData};

use super::arrays::{Input, Sealed};
use super::output::Output;
use super::source::Lent;
use crate::array::{Array, Dims, Element, Layout, Memory, MemoryMut, ViewMut, reach};

impl<T, D> Sealed for ArrayRef<T, D> {}

impl<T, D: Dimension> Input for ArrayRef<T, D> {
    type Elem = T;

    fn lend(&self) -> Lent<'_>
    where
        T: Element,
    {
        let (shape, strides) = (self.shape(), self.strides());
        let (offset, len) = reach(shape, strides);
        // SAFETY: the layout is the array's own, whose elements are borrowed with it.
        let data = unsafe { Memory::from_raw(self.as_ptr().wrapping_sub(offset), len) };
        Lent::new(data, Dims::Foreign { shape, strides, offset })
    }
}

impl<T, D: Dimension> Output for ArrayRef<T, D> {
    fn lend_mut(&mut self) -> ViewMut<'_, T> {
        let (offset, len) = reach(self.shape(), self.strides());
        let layout = Layout::of_axes(
            self.shape().iter().copied().zip(self.strides().iter().copied()),
            offset,
        );
        // SAFETY: the layout is the array's own, whose elements are distinct and borrowed mutably with it.
        let data = unsafe { MemoryMut::from_raw(self.as_mut_ptr().wrapping_sub(offset), len) };
        ViewMut { data, layout }
    }
}

impl<S: RawData, D> Sealed for ArrayBase<S, D> {}

impl<S: Data, D: Dimension> Input for ArrayBase<S, D> {
    type Elem = S::Elem;

    fn lend(&self) -> Lent<'_>
    where
        S::Elem: Element,
    {
        ArrayRef::lend(self)
    }
}

impl<S: DataMut, D: Dimension> Output for ArrayBase<S, D> {
    /// Borrowing a shared array mutably first gives it data of its own.
    fn lend_mut(&mut self) -> ViewMut<'_, S::Elem> {
        ArrayRef::lend_mut(self)
    }
}

impl<T> Array<T> {
    /// The same array as ndarray's, with no copy. It needs the feature `ndarray`.
    ///
    /// ```
    /// use lanefold::{op, reduce};
    /// use ndarray::array;
    ///
    /// let sums = reduce(op::Sum, &array![[1.0f32, 2.0], [3.0, 4.0]]).axis(0).run()?;
    /// assert_eq!(sums.into_ndarray(), array![4.0, 6.0].into_dyn());
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn into_ndarray(self) -> ArrayD<T> {
        let shape = ndarray::IxDyn(self.shape());
        ArrayD::from_shape_vec(shape, self.into_vec())
            .expect("both crates have the same limit of size")
    }
}

impl<T> From<Array<T>> for ArrayD<T> {
    fn from(array: Array<T>) -> Self {
        array.into_ndarray()
    }
}
