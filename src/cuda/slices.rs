//! The ranges that an axis is cut into, where their indices are on a GPU.

use std::marker::PhantomData;

use super::job::Indices;
use super::value::Element;
use super::view::{Placed, View};
use crate::Error;
use crate::array::{Dims, Stored};
use crate::slices::ranges::IndexType;

/// As [`Slices`](crate::Slices), with indices that are on the GPU and have no gaps. The rules are the same: an end past the
/// axis is clamped, a range whose end is not after its start is empty, and a negative index is an error.
#[derive(Clone, Debug)]
pub struct Slices<'a> {
    pub(super) placed: Placed,
    are_pairs: bool,
    are_signed: bool,
    borrow: PhantomData<&'a [u8]>,
}

impl<'a> Slices<'a> {
    /// The ranges between neighbours, from offsets of shape `[n]`.
    pub fn offsets<I: IndexType + Element>(offsets: impl Into<View<'a, I>>) -> Self {
        Self {
            placed: offsets.into().placed,
            are_pairs: false,
            are_signed: I::Part::SIGNED,
            borrow: PhantomData,
        }
    }

    /// Half-open ranges, from indices of shape `[n, 2]`. They may overlap, leave gaps, or come in any order.
    pub fn ranges<I: IndexType + Element>(ranges: impl Into<View<'a, I>>) -> Self {
        Self { are_pairs: true, ..Self::offsets(ranges) }
    }

    /// The indices as kernels read them, for an axis of `axis_len` elements, unless their layout is wrong.
    pub(super) fn indices(&self, axis_len: usize) -> Result<Indices, Error> {
        let Self { placed: Placed { layout, value_bytes, .. }, are_pairs, are_signed, .. } = self;
        let has_no_gaps = layout.size() == 0 || Dims::Strided(layout).is_row_major();
        let slices = match (layout.shape(), are_pairs) {
            (&[offsets], false) if has_no_gaps => offsets.saturating_sub(1),
            (&[ranges, 2], true) if has_no_gaps => ranges,
            _ => {
                let expected = match are_pairs {
                    false => "offsets must be contiguous, with shape [n]",
                    true => "ranges must be contiguous, with shape [n, 2]",
                };
                let (shape, strides) = (layout.shape().to_vec(), layout.strides().to_vec());
                return Err(Error::IndexLayout { expected, shape, strides });
            }
        };
        Ok(Indices {
            address: self.placed.first(),
            count: layout.size() as u64,
            slices: slices as u64,
            is_wide: (*value_bytes == 8).into(),
            is_signed: (*are_signed).into(),
            are_pairs: (*are_pairs).into(),
            axis_len: axis_len as u64,
        })
    }
}
