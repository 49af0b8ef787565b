//! What a reduction accepts as its input.

use std::borrow::Cow;

use super::layout::Layout;
use super::{Array, Memory, View, ViewMut};

/// Anything that lends its elements to a reduction with no copy: [`View`], [`ViewMut`], [`Array`],
/// `[T]`, `[T; N]`, `Vec<T>`, `Box<[T]>`, and references to them. With the feature `ndarray`, so is
/// any array or view of that crate. It cannot be implemented outside this crate.
///
/// ```
/// use lanefold::{Error, Input, op, reduce};
///
/// fn peak(samples: &impl Input<Elem = f32>) -> Result<f32, Error> {
///     reduce(op::Max, samples).scalar()
/// }
/// assert_eq!(peak(&vec![1.0, 4.0, 2.0])?, 4.0);
/// # Ok::<(), Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "lanefold cannot read `{Self}` as an array",
    note = "pass a reference to a View, an Array, a slice, a fixed-size array or a Vec",
    note = "arrays of ndarray need lanefold's feature `ndarray`"
)]
pub trait Input: Sealed {
    /// The type of one element.
    type Elem;

    #[doc(hidden)]
    fn lend(&self) -> Lent<'_, Self::Elem>;
}

pub trait Sealed {}

/// Borrowed data with a checked layout.
pub struct Lent<'a, T> {
    pub(crate) data: Memory<'a, T>,
    pub(crate) dims: Dims<'a>,
}

impl<T> Clone for Lent<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Lent<'_, T> {}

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

macro_rules! inputs {
    ($([$($generics:tt)*] $type:ty: |$this:ident| $data:expr, $dims:expr;)*) => {$(
        impl<$($generics)*> Sealed for $type {}

        impl<$($generics)*> Input for $type {
            type Elem = T;

            #[inline]
            fn lend(&self) -> Lent<'_, T> {
                let $this = self;
                Lent { data: $data, dims: $dims }
            }
        }
    )*};
}

inputs! {
    [T] [T]: |slice| Memory::new(slice), Dims::Line(slice.len());
    [T, const N: usize] [T; N]: |array| Memory::new(array), Dims::Line(N);
    [T] Vec<T>: |vec| Memory::new(vec), Dims::Line(vec.len());
    [T] Box<[T]>: |slice| Memory::new(slice), Dims::Line(slice.len());
    [T] Array<T>: |array| Memory::new(array.as_slice()), Dims::RowMajor(array.shape());
    [T] View<'_, T>: |view| Memory::new(view.data), Dims::Strided(&view.layout);
    [T] ViewMut<'_, T>: |view| view.data.shared(), Dims::Strided(&view.layout);
    [T, X: Input<Elem = T> + ?Sized] &X: |input| X::lend(input).data, X::lend(input).dims;
    [T, X: Input<Elem = T> + ?Sized] &mut X: |input| X::lend(input).data, X::lend(input).dims;
}
