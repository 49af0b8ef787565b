//! The result of a reduction.

use std::ops::{Index, IndexMut};

use super::layout::Layout;
use super::{Memory, MemoryMut, Shape, View, ViewMut};
use crate::Error;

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

    /// The same, to change them.
    ///
    /// ```
    /// # use lanefold::*;
    /// let mut sums = reduce(op::Sum, &[1.0f32, 2.0]).run()?;
    /// sums.as_mut_slice()[0] += 1.0;
    /// assert_eq!(sums.as_slice(), [4.0]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn as_mut_slice(&mut self) -> &mut [T] {
        &mut self.data
    }

    /// Each element, in row-major order. A `for` loop over an array, or a reference to one, gives the same.
    ///
    /// ```
    /// # use lanefold::*;
    /// let doubled = broadcast(op::Mul, &[1.0f32, 2.0], 2.0).run()?;
    /// assert!(doubled.iter().eq(&[2.0, 4.0]));
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn iter(&self) -> std::slice::Iter<'_, T> {
        self.data.iter()
    }

    /// The element with one index for each axis, or `None` if there is no such element. `array[[i, j]]`
    /// panics there instead, and `array[i]` is short for `array[[i]]`.
    ///
    /// ```
    /// # use lanefold::*;
    /// let table = broadcast(op::Add, &View::new(&[10, 20], &[2, 1])?, &[1, 2, 3]).run()?;
    /// assert_eq!((table.get(&[1, 2]), table[[0, 1]]), (Some(&23), 12));
    /// assert_eq!((table.get(&[0, 3]), table.get(&[1])), (None, None));
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn get(&self, index: &[usize]) -> Option<&T> {
        self.offset(index).map(|offset| &self.data[offset])
    }

    fn offset(&self, index: &[usize]) -> Option<usize> {
        let start = (index.len() == self.shape.len()).then_some(0)?;
        index
            .iter()
            .zip(&self.shape)
            .try_fold(start, |offset, (&at, &len)| (at < len).then(|| offset * len + at))
    }

    #[track_caller]
    fn expect_offset(&self, index: &[usize]) -> usize {
        let Some(offset) = self.offset(index) else {
            panic!("index {index:?} is not in an array of shape {:?}", self.shape());
        };
        offset
    }

    /// The same elements, in the same order, under another shape of the same size. Nothing is copied.
    ///
    /// ```
    /// # use lanefold::*;
    /// let line = broadcast(op::Mul, &[1, 2, 3, 4], 2).run()?;
    /// assert_eq!(line.reshape(&[2, 2])?[[1, 0]], 6);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn reshape(self, shape: &[usize]) -> Result<Self, Error> {
        self.view().reshape(shape)?;
        Ok(Self::new(self.data, shape.into()))
    }

    /// Each line along the last axis, in order. An array with no axes is one row of one element.
    ///
    /// ```
    /// # use lanefold::*;
    /// let x = View::new(&[1.0f32, 2.0, 3.0, 4.0], &[2, 2])?;
    /// let table = reduce_all_pairs(op::Dot, &x, &x).run()?;
    /// assert_eq!(Vec::from_iter(table.rows()), [[5.0, 11.0], [11.0, 25.0]]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[T]> {
        let (&len, outer) = self.shape.split_last().unwrap_or((&1, &[]));
        (0..outer.iter().product()).map(move |row: usize| &self.data[row * len..][..len])
    }

    /// A new array of the same shape, from each element in turn. It is a plain loop, for a last step on
    /// results, and fails only if it cannot allocate.
    ///
    /// ```
    /// # use lanefold::*;
    /// let sums = reduce(op::Sum, &[1.0f32, 3.0]).keep_dims().run()?;
    /// assert_eq!(sums.map(f32::sqrt)?.as_slice(), [2.0]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn map<U>(&self, change: impl FnMut(T) -> U) -> Result<Array<U>, Error>
    where
        T: Copy,
    {
        let mut data = Vec::new();
        reserve(&mut data, self.data.len(), &self.shape)?;
        data.extend(self.data.iter().copied().map(change));
        Ok(Array::new(data, self.shape.clone()))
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
        View { data: Memory::new(&self.data), layout: Layout::packed(&self.shape, 0) }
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

macro_rules! indexing {
    ($([$($generics:tt)*] $type:ty: |$index:ident| $all:expr;)*) => {$(
        impl<T, $($generics)*> Index<$type> for Array<T> {
            type Output = T;

            #[track_caller]
            fn index(&self, $index: $type) -> &T {
                &self.data[self.expect_offset($all)]
            }
        }

        impl<T, $($generics)*> IndexMut<$type> for Array<T> {
            #[track_caller]
            fn index_mut(&mut self, $index: $type) -> &mut T {
                let offset = self.expect_offset($all);
                &mut self.data[offset]
            }
        }
    )*};
}

indexing! {
    [] usize: |index| &[index];
    [const N: usize] [usize; N]: |index| &index;
    [] &[usize]: |index| index;
}

impl<T> IntoIterator for Array<T> {
    type Item = T;
    type IntoIter = std::vec::IntoIter<T>;

    fn into_iter(self) -> Self::IntoIter {
        self.data.into_iter()
    }
}

impl<'a, T> IntoIterator for &'a Array<T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

macro_rules! unzip {
    ($($(#[$doc:meta])* ($($field:ident $index:tt),*))*) => {$(
        impl<$($field: Copy),*> Array<($($field,)*)> {
            /// An array for each field of the results. It fails only if it cannot allocate.
            $(#[$doc])*
            #[allow(clippy::type_complexity)]
            pub fn unzip(&self) -> Result<($(Array<$field>,)*), Error> {
                Ok(($(self.map(|result| result.$index)?,)*))
            }
        }
    )*};
}

unzip! {
    ///
    /// ```
    /// # use lanefold::*;
    /// let (lowest, highest) = reduce(op::MinMax, &[4u8, 9, 2]).run()?.unzip()?;
    /// assert_eq!((lowest.into_vec(), highest.into_vec()), (vec![2], vec![9]));
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
}

/// Makes room for the `count` results of `shape`.
#[inline]
pub(crate) fn reserve<U>(results: &mut Vec<U>, count: usize, shape: &[usize]) -> Result<(), Error> {
    let too_large = |_| Error::Allocation { shape: shape.to_vec(), element_bytes: size_of::<U>() };
    results.try_reserve_exact(count).map_err(too_large)
}
