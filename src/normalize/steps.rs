//! The steps that both builders have, each written once.

use super::table::{NormalizeTable, NormalizeTableOf};
use crate::array::RealElement;
use crate::op::normalization::Normalization;

/// The table of op `O`, with or without a mask.
#[inline]
pub(crate) const fn table<O: Normalization<T>, T: RealElement, const IS_MASKED: bool>()
-> &'static NormalizeTable {
    const {
        match O::SKIPS_NAN {
            true => NormalizeTableOf::<O::Declared, T, IS_MASKED, true>::TABLE,
            false => NormalizeTableOf::<O::Declared, T, IS_MASKED, false>::TABLE,
        }
    }
}

/// Defines the steps, inside an `impl` with the parameters `'a`, `O` and `T`. The argument is a call for the examples,
/// of `[1.0, 3.0]`.
macro_rules! line_steps {
    ($call:literal) => {
        /// The axes that each line lies along, in any order, in place of the last one. Negative axes count from the end.
        ///
        #[doc = example!($call, ".axes(&[0]).run()?;")]
        pub fn axes(mut self, axes: &[isize]) -> Self {
            self.setup.set_axes(axes);
            self
        }

        /// The one axis that each line lies along.
        ///
        #[doc = example!($call, ".axis(0).run()?;")]
        pub fn axis(self, axis: isize) -> Self {
            self.axes(&[axis])
        }

        /// Keeps those axes in the statistics, with length 1, so that they broadcast to the input.
        ///
        #[doc = example!($call, ".keep_dims().run_with_statistics()?;")]
        pub fn keep_dims(mut self) -> Self {
            self.setup.options.keep_dims = true;
            self
        }

        /// Leaves out the elements where `mask` is false, as [`Reduce::mask`](crate::Reduce::mask) does. Their results
        /// are 0 whatever the shift, or −∞ for [`LogSoftmax`](crate::op::LogSoftmax).
        ///
        #[doc = example!($call, ".mask(&[true, false]).run()?;")]
        pub fn mask(mut self, mask: impl $crate::input::mask::MaskInput<'a>) -> Self {
            self.setup.set_mask(super::steps::table::<O, T, true>(), mask.lend_mask());
            self
        }

        /// Multiplies each result by its element of `scale`, which broadcasts to the input's shape. It may have any
        /// real type, and is cast to the type that the op computes in.
        ///
        #[doc = example!($call, ".scale(&[2.0f32, 0.5]).run()?;")]
        pub fn scale<X>(mut self, scale: &'a X) -> Self
        where
            X: Input<Elem: RealElement> + ?Sized,
            O::Output: FloatResult,
        {
            self.setup.scale_and_shift[0] =
                Some((scale.lend(), const { cast_kernel::<X::Elem, T::Lane>() }));
            self
        }

        /// Then adds its element of `shift`, which is as a [`scale`](Self::scale) is.
        ///
        #[doc = example!($call, ".shift(&[1.0f32]).run()?;")]
        pub fn shift<X>(mut self, shift: &'a X) -> Self
        where
            X: Input<Elem: RealElement> + ?Sized,
            O::Output: FloatResult,
        {
            self.setup.scale_and_shift[1] =
                Some((shift.lend(), const { cast_kernel::<X::Elem, T::Lane>() }));
            self
        }

        $crate::engine::steps::steps! { Normalization<T>, $call; serial, isa, }
    };
}

pub(super) use line_steps;
