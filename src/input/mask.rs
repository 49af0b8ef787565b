//! What says which elements count.

use super::arrays::Input;
use super::bitmap::Bitmap;
use super::source::{Lent, Source};
use crate::Error;
use crate::array::Layout;

/// What [`Reduce::mask`](crate::Reduce::mask) takes: a [`Bitmap`], or a reference to one or to any
/// [`Input`] of `bool`. It cannot be implemented outside this crate.
///
/// ```
/// use lanefold::{Bitmap, MaskInput, op, reduce};
///
/// fn total<'a>(values: &'a [i32], mask: impl MaskInput<'a>) -> Result<i64, lanefold::Error> {
///     reduce(op::Sum, values).mask(mask).scalar()
/// }
/// assert_eq!(total(&[1, 2], &[false, true]), total(&[1, 2], Bitmap::new(&[0b10], 0)));
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a mask",
    note = "pass a Bitmap, or a reference to a View, an Array, a slice or a Vec of bool"
)]
pub trait MaskInput<'a> {
    #[doc(hidden)]
    fn lend_mask(self) -> LentMask<'a>;
}

impl<'a, X: Input<Elem = bool> + ?Sized> MaskInput<'a> for &'a X {
    fn lend_mask(self) -> LentMask<'a> {
        LentMask::Bools(self.lend())
    }
}

impl<'a, 'b: 'a> MaskInput<'a> for Bitmap<'b> {
    fn lend_mask(self) -> LentMask<'a> {
        LentMask::Bits(self)
    }
}

impl<'a, 'b: 'a> MaskInput<'a> for &Bitmap<'b> {
    fn lend_mask(self) -> LentMask<'a> {
        LentMask::Bits(*self)
    }
}

/// A mask that is not yet checked against an input.
#[derive(Clone, Copy)]
pub enum LentMask<'a> {
    Bools(Lent<'a>),
    Bits(Bitmap<'a>),
    /// Leaves out this many nulls of another library's array.
    #[cfg(feature = "arrow")]
    Validity(Bitmap<'a>, usize),
    /// Came after such a mask. If it replaced that one, the nulls would count.
    #[cfg(feature = "arrow")]
    OverNulls(usize),
    /// Refuses another library's decimals, which have this scale. No later mask replaces it.
    #[cfg(feature = "arrow")]
    Scaled(i8),
}

impl<'a> LentMask<'a> {
    /// What stands, if this mask comes after another.
    #[inline]
    pub(crate) fn after(self, earlier: Option<Self>) -> Self {
        match earlier {
            #[cfg(feature = "arrow")]
            Some(Self::Validity(_, nulls) | Self::OverNulls(nulls)) => Self::OverNulls(nulls),
            #[cfg(feature = "arrow")]
            Some(refusal @ Self::Scaled(_)) => refusal,
            _ => self,
        }
    }

    /// The flags, and their layout once they are broadcast to an input's `shape`.
    pub(crate) fn fit(&self, shape: &[usize]) -> Result<(Source<'_>, Layout), Error> {
        let bitmap = match self {
            #[cfg(feature = "arrow")]
            &Self::OverNulls(count) => return Err(Error::Nulls { count }),
            #[cfg(feature = "arrow")]
            &Self::Scaled(scale) => return Err(Error::DecimalScale { scale }),
            #[cfg(feature = "arrow")]
            Self::Validity(bitmap, _) => bitmap,
            Self::Bits(bitmap) => bitmap,
            Self::Bools(Lent { source, dims }) => {
                return Ok((*source, dims.layout().mask_of(shape)?));
            }
        };
        let &[len] = shape else { return Err(Error::BitmapRank { input: shape.to_vec() }) };
        bitmap.check_len(len)?;
        Ok((Source::decoded::<bool>(bitmap), Layout::packed(shape, 0)))
    }
}
