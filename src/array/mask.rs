//! What says which elements count.

use super::layout::Layout;
use super::{Input, Lent, Memory};
use crate::Error;

/// One bit for each element of a 1-D input, as Arrow marks the values that are not null.
///
/// Element `i` counts if bit `offset + i` is set. Bits are numbered from the lowest of each byte.
///
/// ```
/// use lanefold::{Bitmap, op, reduce};
///
/// let valid = Bitmap::new(&[0b0010_1000], 3);
/// assert_eq!(reduce(op::Sum, &[1.0, f64::NAN, 4.0]).mask(&valid).scalar()?, 5.0);
/// # Ok::<(), lanefold::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Bitmap<'a> {
    bytes: &'a [u8],
    offset: usize,
}

impl<'a> Bitmap<'a> {
    /// The bits of `bytes`, from number `offset` on. A call checks that there are enough.
    ///
    /// ```
    /// # use lanefold::*;
    /// let second_only = Bitmap::new(&[0b1000], 2);
    /// assert_eq!(reduce(op::Sum, &[1.0f32, 2.0]).mask(second_only).scalar()?, 2.0);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn new(bytes: &'a [u8], offset: usize) -> Self {
        Self { bytes, offset }
    }
}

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
    Bools(Lent<'a, bool>),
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

#[derive(Clone, Copy)]
pub(crate) enum FlagData<'a> {
    Bools(Memory<'a, bool>),
    Bits(&'a [u8]),
}

/// A mask with its input's shape. The layout counts `bool`s or bits.
pub(crate) struct Flags<'a> {
    pub(crate) data: FlagData<'a>,
    layout: Layout,
}

impl Flags<'_> {
    pub(crate) fn strides(&self) -> &[isize] {
        &self.layout.strides
    }

    pub(crate) fn offset(&self) -> usize {
        self.layout.offset
    }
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

    pub(crate) fn fit(&self, shape: &[usize]) -> Result<Flags<'a>, Error> {
        match *self {
            #[cfg(feature = "arrow")]
            Self::Validity(bitmap, _) => Self::Bits(bitmap).fit(shape),
            #[cfg(feature = "arrow")]
            Self::OverNulls(count) => Err(Error::Nulls { count }),
            #[cfg(feature = "arrow")]
            Self::Scaled(scale) => Err(Error::DecimalScale { scale }),
            Self::Bools(Lent { data, dims }) => {
                let layout = dims.layout().stretch_to(shape);
                let layout = layout.map_err(|_| Error::MaskShape {
                    mask: dims.shape().to_vec(),
                    input: shape.to_vec(),
                })?;
                Ok(Flags { data: FlagData::Bools(data), layout })
            }
            Self::Bits(Bitmap { bytes, offset }) => {
                let &[len] = shape else { return Err(Error::BitmapRank { input: shape.to_vec() }) };
                if (offset as u128 + len as u128).div_ceil(8) > bytes.len() as u128 {
                    return Err(Error::BitmapLength { bytes: bytes.len(), offset, len });
                }
                let layout = Layout::packed(shape, offset % 8);
                Ok(Flags { data: FlagData::Bits(&bytes[offset / 8..]), layout })
            }
        }
    }
}
