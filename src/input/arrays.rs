//! What a reduction accepts as its input.

use super::converted::Converted;
use super::source::Lent;
use crate::array::{Array, Cast, Dims, Element, Memory, View, ViewMut};

/// Anything that lends its elements to a reduction with no copy: [`View`], [`ViewMut`], [`Array`],
/// [`Converted`], `[T]`, `[T; N]`, `Vec<T>`, `Box<[T]>`, and references to them. With the feature `ndarray`, so is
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
    fn lend(&self) -> Lent<'_>
    where
        Self::Elem: Element;

    /// The same input, with each element cast to `U` as it is read: NumPy's `dtype=`, with no copy. The cast
    /// is that of [`Reduce::cast`](crate::Reduce::cast). Views and arrays have this method without an import.
    ///
    /// ```
    /// use lanefold::{Input, op, reduce_pair};
    ///
    /// let (pixels, weights) = (vec![200u8, 100], [0.5f32, 0.25]);
    /// assert_eq!(reduce_pair(op::Dot, &pixels.converted::<f32>(), &weights).scalar()?, 125.0);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    fn converted<U: Element>(&self) -> Converted<'_, U>
    where
        Self::Elem: Element + Cast<U>,
    {
        Converted::new::<Self::Elem>(self.lend())
    }
}

pub trait Sealed {}

macro_rules! inputs {
    ($([$($generics:tt)*] $type:ty: |$this:ident| $lent:expr;)*) => {$(
        impl<$($generics)*> Sealed for $type {}

        impl<$($generics)*> Input for $type {
            type Elem = T;

            #[inline]
            fn lend(&self) -> Lent<'_>
            where
                T: Element,
            {
                let $this = self;
                $lent
            }
        }
    )*};
}

inputs! {
    [T] [T]: |slice| Lent::new(Memory::new(slice), Dims::Line(slice.len()));
    [T, const N: usize] [T; N]: |array| array[..].lend();
    [T] Vec<T>: |vec| vec[..].lend();
    [T] Box<[T]>: |slice| slice[..].lend();
    [T] Array<T>: |array| Lent::new(Memory::new(array.as_slice()), Dims::RowMajor(array.shape()));
    [T] View<'_, T>: |view| Lent::new(view.data, Dims::Strided(&view.layout));
    [T] ViewMut<'_, T>: |view| Lent::new(view.data.shared(), Dims::Strided(&view.layout));
    [T] Converted<'_, T>: |converted| converted.lent();
    [T, X: Input<Elem = T> + ?Sized] &X: |input| X::lend(input);
    [T, X: Input<Elem = T> + ?Sized] &mut X: |input| X::lend(input);
}

macro_rules! converted_without_import {
    ($($type:ty: $example:literal;)*) => {$(
        impl<T: Element> $type {
            /// As [`Input::converted`]: each element is cast to `U` as it is read, with no copy.
            ///
            /// ```
            /// # use lanefold::{View, ViewMut, op, reduce};
            /// # let data = &mut [1u8, 2];
            #[doc = concat!("let x = ", $example, ";")]
            /// assert_eq!(reduce(op::Sum, &x.converted::<f32>()).scalar()?, 3.0);
            /// # Ok::<(), lanefold::Error>(())
            /// ```
            pub fn converted<U: Element>(&self) -> Converted<'_, U>
            where
                T: Cast<U>,
            {
                Input::converted(self)
            }
        }
    )*};
}

converted_without_import! {
    View<'_, T>: "View::new(data, &[2])?";
    ViewMut<'_, T>: "ViewMut::new(data, &[2])?";
    Array<T>: "reduce(op::Sum, data).run()?";
}
