//! The shape and strides of any input.

use std::borrow::Cow;

use super::Layout;

/// A checked layout, borrowed in the form that its owner keeps it in.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Dims<'a> {
    Line(usize),
    RowMajor(&'a [usize]),
    Strided(&'a Layout),
    /// Another library's, which may have more axes than the limit.
    #[cfg(feature = "ndarray")]
    Foreign {
        shape: &'a [usize],
        strides: &'a [isize],
        offset: usize,
    },
}

impl Dims<'_> {
    /// For planning a row-major output, whose shape follows from the inputs.
    pub(crate) const ANY_ROW_MAJOR: Self = Self::RowMajor(&[]);

    #[inline]
    pub(crate) fn shape(&self) -> &[usize] {
        match self {
            Self::Line(len) => std::slice::from_ref(len),
            Self::RowMajor(shape) => shape,
            Self::Strided(layout) => &layout.shape,
            #[cfg(feature = "ndarray")]
            Self::Foreign { shape, .. } => shape,
        }
    }

    /// `None` stands for row-major.
    #[inline]
    pub(crate) fn strides(&self) -> Option<&[isize]> {
        match self {
            Self::Strided(layout) => Some(&layout.strides),
            #[cfg(feature = "ndarray")]
            Self::Foreign { strides, .. } => Some(strides),
            _ => None,
        }
    }

    pub(crate) fn layout(&self) -> Cow<'_, Layout> {
        match (self, self.strides()) {
            (Self::Strided(layout), _) => Cow::Borrowed(layout),
            (_, None) => Cow::Owned(Layout::packed(self.shape(), 0)),
            (_, Some(strides)) => Cow::Owned(Layout::of_axes(
                self.shape().iter().copied().zip(strides.iter().copied()),
                self.offset(),
            )),
        }
    }

    /// Whether the elements follow each other, in row-major order.
    #[inline]
    pub(crate) fn is_row_major(&self) -> bool {
        let Some(strides) = self.strides() else { return true };
        let mut axes = self.shape().iter().zip(strides).rev();
        axes.try_fold(1, |size, (&len, &stride)| {
            (len == 1 || stride == size as isize).then(|| size * len)
        })
        .is_some()
    }

    #[inline]
    pub(crate) fn offset(&self) -> usize {
        match self {
            Self::Strided(layout) => layout.offset,
            #[cfg(feature = "ndarray")]
            Self::Foreign { offset, .. } => *offset,
            _ => 0,
        }
    }
}
