//! Calls of one line on ndarray's arrays.

use ndarray::{ArrayD, ArrayRef, Dimension};

use crate::{Aggregate, Element, Elementwise, Error, Input, Operands, PairReduction};
use crate::{broadcast, reduce, reduce_all_pairs, reduce_pair};

/// The common calls, as methods of any array or view of ndarray. It needs the feature `ndarray`, and
/// cannot be implemented outside this crate.
///
/// Such arrays are also an [`Input`] and an [`Output`](crate::Output) of every builder.
///
/// ```
/// use lanefold::{NdarrayExt, op};
/// use ndarray::{array, s};
///
/// let x = array![[1.0f32, 2.0], [3.0, 6.0]];
/// assert_eq!(x.slice(s![.., 1]).reduce_all(op::Sum)?, 8.0);
/// # Ok::<(), lanefold::Error>(())
/// ```
pub trait NdarrayExt: Input<Elem: Element> {
    /// [`reduce`](reduce()), over all axes.
    ///
    /// ```
    /// # use lanefold::{NdarrayExt, op};
    /// assert_eq!(ndarray::array![1.0f32, 2.0].reduce_all(op::Sum)?, 3.0);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    fn reduce_all<O: Aggregate<Self::Elem>>(&self, op: O) -> Result<O::Output, Error> {
        reduce(op, self).scalar()
    }

    /// [`reduce`](reduce()), over `axes`.
    ///
    /// ```
    /// # use lanefold::{NdarrayExt, op};
    /// assert_eq!(ndarray::array![[1.0f32, 2.0]].reduce_axes(op::Sum, &[-1])?[0], 3.0);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    fn reduce_axes<O: Aggregate<Self::Elem>>(
        &self,
        op: O,
        axes: &[isize],
    ) -> Result<ArrayD<O::Output>, Error> {
        Ok(reduce(op, self).axes(axes).run()?.into())
    }

    /// [`reduce_pair`], over `axes`.
    ///
    /// ```
    /// # use lanefold::{NdarrayExt, op};
    /// assert_eq!(ndarray::array![[1.0f32, 2.0]].reduce_with(op::Dot, &[3.0, 4.0], &[-1])?[0], 11.0);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    fn reduce_with<O: PairReduction<Self::Elem>>(
        &self,
        op: O,
        y: &(impl Input<Elem = Self::Elem> + ?Sized),
        axes: &[isize],
    ) -> Result<ArrayD<O::Output>, Error> {
        Ok(reduce_pair(op, self, y).axes(axes).run()?.into())
    }

    /// [`reduce_all_pairs`], over the last axis.
    ///
    /// ```
    /// # use lanefold::{NdarrayExt, op};
    /// let x = ndarray::array![[1.0f32, 2.0], [3.0, 4.0]];
    /// assert_eq!(x.all_pairs_with(op::Dot, &x)?[[0, 1]], 11.0);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    fn all_pairs_with<O: PairReduction<Self::Elem>>(
        &self,
        op: O,
        y: &(impl Input<Elem = Self::Elem> + ?Sized),
    ) -> Result<ArrayD<O::Output>, Error> {
        Ok(reduce_all_pairs(op, self, y).run()?.into())
    }

    /// [`broadcast`](broadcast()), with another array or a plain number.
    ///
    /// ```
    /// # use lanefold::{NdarrayExt, op};
    /// assert_eq!(ndarray::array![[5.0f32, 7.0]].elementwise_with(op::Sub, &[1u8, 2])?[[0, 1]], 5.0);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    fn elementwise_with<'a, O, Y, T>(&'a self, op: O, y: Y) -> Result<ArrayD<O::Output>, Error>
    where
        (&'a Self, Y): Operands<'a, Elem = T>,
        O: Elementwise<T>,
        T: Element,
    {
        Ok(broadcast(op, self, y).run()?.into())
    }
}

impl<T: Element, D: Dimension> NdarrayExt for ArrayRef<T, D> {}
