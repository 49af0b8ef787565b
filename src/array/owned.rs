//! The result of a reduction.

use super::layout::Layout;
use super::{MemoryMut, Shape, View, ViewMut};

/// A row-major array that owns its elements, as [`Reduce::run`](crate::Reduce::run) returns it.
///
/// ```
/// use lanefold::{View, op, reduce};
///
/// let x = View::new(&[1.0f32, 2.0, 3.0, 4.0], &[2, 2])?;
/// let sums = reduce(op::Sum, &x).axis(1).run()?;
/// assert_eq!(sums.shape(), [2]);
/// assert_eq!(reduce(op::Max, &sums).scalar()?, 7.0);
/// assert_eq!(sums.into_vec(), [3.0, 7.0]);
/// # Ok::<(), lanefold::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Array<T> {
    shape: Shape,
    data: Vec<T>,
}

impl<T> Array<T> {
    /// `shape` is a checked shape of `data.len()` elements.
    pub(crate) fn new(data: Vec<T>, shape: Shape) -> Self {
        debug_assert_eq!(data.len(), shape.iter().product());
        Self { shape, data }
    }

    /// The length of each axis.
    ///
    /// ```
    /// # use lanefold::*;
    /// let x = View::new(&[1.0f32, 2.0, 3.0, 4.0], &[2, 2])?;
    /// let sums = reduce(op::Sum, &x).axis(1).run()?;
    /// assert_eq!(sums.shape(), [2]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The elements, in row-major order.
    ///
    /// ```
    /// # use lanefold::*;
    /// let x = View::new(&[1.0f32, 2.0, 3.0, 4.0], &[2, 2])?;
    /// let sums = reduce(op::Sum, &x).axis(1).run()?;
    /// assert_eq!(sums.as_slice(), [3.0, 7.0]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn as_slice(&self) -> &[T] {
        &self.data
    }

    /// The elements, in row-major order, with no copy.
    ///
    /// ```
    /// # use lanefold::*;
    /// let x = View::new(&[1.0f32, 2.0, 3.0, 4.0], &[2, 2])?;
    /// let sums = reduce(op::Sum, &x).axis(1).run()?;
    /// assert_eq!(sums.into_vec(), vec![3.0, 7.0]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn into_vec(self) -> Vec<T> {
        self.data
    }

    /// A view of the whole array.
    ///
    /// ```
    /// # use lanefold::*;
    /// let x = View::new(&[1.0f32, 2.0, 3.0, 4.0], &[2, 2])?;
    /// let sums = reduce(op::Sum, &x).axis(1).run()?;
    /// assert_eq!(sums.view().insert_axis(-1)?.shape(), [2, 1]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn view(&self) -> View<'_, T> {
        View { data: &self.data, layout: Layout::packed(&self.shape, 0) }
    }

    /// A mutable view of the whole array, to write or accumulate further results into.
    ///
    /// ```
    /// # use lanefold::*;
    /// let x = View::new(&[1.0f32, 2.0, 3.0, 4.0], &[2, 2])?;
    /// let mut sums = reduce(op::Sum, &x).axis(1).run()?;
    /// reduce(op::Sum, &x).axis(0).run_into(&mut sums.view_mut().slice_axis(0, .., -1)?)?;
    /// assert_eq!(sums.as_slice(), [6.0, 4.0]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn view_mut(&mut self) -> ViewMut<'_, T> {
        ViewMut { data: MemoryMut::new(&mut self.data), layout: Layout::packed(&self.shape, 0) }
    }
}
