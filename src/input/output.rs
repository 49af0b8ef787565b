//! What a call accepts as its output.

use super::arrays::Input;
use crate::array::{Array, Layout, MemoryMut, ViewMut};

/// Anything that results can be written to with no copy: [`ViewMut`], [`Array`], and as one axis `[T]`,
/// `[T; N]`, `Vec<T>` and `Box<[T]>`. With the feature `ndarray`, so is any mutable array or view of that crate. It
/// cannot be implemented outside this crate.
///
/// ```
/// use lanefold::{Error, Output, View, op, reduce};
///
/// fn column_sums(x: &View<'_, f32>, sums: &mut impl Output<Elem = f32>) -> Result<(), Error> {
///     reduce(op::Sum, x).axis(0).run_into(sums)
/// }
/// let mut sums = vec![0.0; 2];
/// column_sums(&View::new(&[1.0, 2.0, 3.0, 4.0], &[2, 2])?, &mut sums)?;
/// assert_eq!(sums, [4.0, 6.0]);
/// # Ok::<(), Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "lanefold cannot write results to `{Self}`",
    note = "pass a mutable reference to a ViewMut, an Array, a slice, a fixed-size array or a Vec"
)]
pub trait Output: Input {
    /// Its rank may be above the limit, so a call checks its shape first.
    #[doc(hidden)]
    fn lend_mut(&mut self) -> ViewMut<'_, Self::Elem>;
}

#[inline]
fn line<T>(data: &mut [T]) -> ViewMut<'_, T> {
    ViewMut { layout: Layout::packed(&[data.len()], 0), data: MemoryMut::new(data) }
}

macro_rules! outputs {
    ($([$($generics:tt)*] $type:ty: |$this:ident| $view:expr;)*) => {$(
        impl<$($generics)*> Output for $type {
            #[inline]
            fn lend_mut(&mut self) -> ViewMut<'_, T> {
                let $this = self;
                $view
            }
        }
    )*};
}

outputs! {
    [T] [T]: |slice| line(slice);
    [T, const N: usize] [T; N]: |array| line(array);
    [T] Vec<T>: |vec| line(vec);
    [T] Box<[T]>: |slice| line(slice);
    [T] Array<T>: |array| array.view_mut();
    [T] ViewMut<'_, T>: |view| view.reborrowed();
}
