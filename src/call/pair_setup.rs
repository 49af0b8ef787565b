//! A reduction of two inputs along axes, with its op and its element type erased.

use super::setup::{Options, Setup};
use crate::array::{Dims, Lent, check_reduction, joint_shape};
use crate::exec::Other;
use crate::simd::Span;
use crate::{Cast, Element, Error, PairReduction};

/// Two inputs, as the caller gave them.
pub(super) struct PairSetup<'a, Out: 'static, U> {
    /// The op, the options and `x`. Its axes are those of the shape that both broadcast to.
    pub(super) x: Setup<'a, Out, U>,
    pub(super) y: Other<'a>,
}

impl<'a, Out: Copy> PairSetup<'a, Out, Out> {
    #[inline]
    pub(super) fn new<O, T>(op: O, x: Lent<'a, T>, y: Lent<'a, T>) -> Self
    where
        O: PairReduction<T, Output = Out>,
        T: Element,
    {
        let data = Span::of(y.data);
        Self {
            x: Setup::new(op.inner(), x, Options::new(), None),
            y: Other { data, dims: y.dims, is_first: false },
        }
    }

    #[inline]
    pub(super) fn cast<U>(self) -> PairSetup<'a, Out, U>
    where
        Out: Cast<U>,
    {
        PairSetup { x: self.x.cast(), y: self.y }
    }
}

impl<Out: Copy, U: Copy> PairSetup<'_, Out, U> {
    #[inline]
    pub(super) fn dims(&self) -> [&Dims<'_>; 2] {
        [&self.x.dims, &self.y.dims]
    }

    /// Runs `then` with the setup for both inputs, once they are broadcast.
    #[inline]
    pub(super) fn broadcast<R>(
        &self,
        then: impl FnOnce(&Setup<'_, Out, U>) -> Result<R, Error>,
    ) -> Result<R, Error> {
        let [x, y] = self.dims();
        let (layouts, other);
        let mut both = self.x;
        both.other = Some(&self.y);
        if x.shape() != y.shape() || !x.is_row_major() {
            let shape = joint_shape(x.shape(), y.shape())?;
            check_reduction(&shape, self.x.axes?)?;
            layouts = [x.layout().stretch_to(&shape)?, y.layout().stretch_to(&shape)?];
            let data = [self.x.data, self.y.data];
            (both.data, both.dims, other) = Other::choose(data, layouts.each_ref());
            both.other = Some(&other);
        }
        then(&both)
    }
}
