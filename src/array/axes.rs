//! From the axes that a caller lists to checked indices.

use crate::{Error, MAX_RANK};

/// A bad axis. It is `Copy`, so that a builder can hold it until the call that reports it.
#[derive(Clone, Copy, Debug)]
pub(crate) enum AxisFault {
    OutOfRange { axis: isize, rank: usize },
    Repeated { axis: isize, index: usize },
    TooMany { rank: usize },
}

impl From<AxisFault> for Error {
    fn from(fault: AxisFault) -> Self {
        match fault {
            AxisFault::OutOfRange { axis, rank } => Error::AxisOutOfRange { axis, rank },
            AxisFault::Repeated { axis, index } => Error::RepeatedAxis { axis, index },
            AxisFault::TooMany { rank } => Error::RankTooHigh { rank },
        }
    }
}

/// The index of `axis`, which counts from the end if it is negative.
#[inline]
pub(crate) fn axis_index(axis: isize, rank: usize) -> Result<usize, AxisFault> {
    let index = if axis < 0 { rank.wrapping_add_signed(axis) } else { axis as usize };
    if index < rank { Ok(index) } else { Err(AxisFault::OutOfRange { axis, rank }) }
}

/// A set of axis indices, one bit each.
#[derive(Clone, Copy, Debug)]
pub(crate) struct AxisSet(u32);

impl AxisSet {
    pub(crate) const ALL: Self = Self(u32::MAX);
    pub(crate) const NONE: Self = Self(0);

    /// Every axis of an input, whose rank may not yet be checked.
    #[inline]
    pub(crate) fn all(rank: usize) -> Result<Self, AxisFault> {
        if rank <= MAX_RANK { Ok(Self::ALL) } else { Err(AxisFault::TooMany { rank }) }
    }

    #[inline]
    pub(crate) fn new(axes: &[isize], rank: usize) -> Result<Self, AxisFault> {
        Self::all(rank)?;
        let mut set = Self(0);
        for &axis in axes {
            let index = axis_index(axis, rank)?;
            if set.contains(index) {
                return Err(AxisFault::Repeated { axis, index });
            }
            set.0 |= 1 << index;
        }
        Ok(set)
    }

    /// Axis `first`, and all that follow it.
    pub(crate) fn from(first: usize) -> Self {
        Self(u32::MAX.unbounded_shl(first as u32))
    }

    pub(crate) fn only(index: usize) -> Self {
        Self(1 << index)
    }

    #[inline]
    pub(crate) fn contains(self, index: usize) -> bool {
        self.0 >> index & 1 == 1
    }

    /// The first of these axes that has a length of 0 in `shape`.
    #[inline]
    pub(crate) fn first_empty(self, shape: &[usize]) -> Option<usize> {
        (0..shape.len()).find(|&axis| shape[axis] == 0 && self.contains(axis))
    }

    /// What is left of `shape` once these axes are reduced.
    #[inline]
    pub(crate) fn result_lengths(
        self,
        shape: &[usize],
        keep_dims: bool,
    ) -> impl Iterator<Item = usize> {
        let (lengths, reduced_len) = (shape.iter().enumerate(), keep_dims.then_some(1));
        lengths.filter_map(
            move |(axis, &len)| if self.contains(axis) { reduced_len } else { Some(len) },
        )
    }
}
