//! From a kernel that is generic over the backend to one entry point for each instruction set.

use super::dot_products::has_dot_products;
use super::targets::for_each_target;
use super::{Isa, Shuffles, Supported};

/// The arguments and result of a kind of kernel, with the op and the element type erased.
pub trait Signature: 'static {
    type Input<'a>;
    type Output<'a>;
    type Result;
}

/// A loop that is compiled once for each instruction set.
pub(crate) trait Kernel<Sig: Signature> {
    /// Whether it gains from [dot products of bytes](super::dot_products).
    const MULTIPLIES_BYTES: bool = false;

    /// Must be `#[inline(always)]`, as must all that it calls with `S`.
    fn run<S: Shuffles>(input: Sig::Input<'_>, output: Sig::Output<'_>) -> Sig::Result;
}

type EntryPoint<Sig> = for<'a, 'b> unsafe fn(
    <Sig as Signature>::Input<'a>,
    <Sig as Signature>::Output<'b>,
) -> <Sig as Signature>::Result;

// The compiler shares out its work by module, so each instruction set's entry points have their own.
mod portable {
    use super::{Kernel, Signature, has_dot_products};

    pub(super) fn enter<Sig: Signature, K: Kernel<Sig>>(
        input: Sig::Input<'_>,
        output: Sig::Output<'_>,
    ) -> Sig::Result {
        if const { K::MULTIPLIES_BYTES && cfg!(target_arch = "aarch64") } && has_dot_products() {
            return K::run::<crate::simd::portable::Narrow<true>>(input, output);
        }
        K::run::<crate::simd::Portable>(input, output)
    }
}

macro_rules! entry_points {
    ($($isa:ident, $name:ident: $target:tt enables [$($feature:tt)*] if $built:meta;)*) => {
        $(
            #[cfg($built)]
            mod $name {
                use super::{Kernel, Signature, has_dot_products};

                $(#[target_feature(enable = $feature)])*
                pub(super) fn enter<Sig: Signature, K: Kernel<Sig>>(
                    input: Sig::Input<'_>,
                    output: Sig::Output<'_>,
                ) -> Sig::Result {
                    if const { K::MULTIPLIES_BYTES } && has_dot_products() {
                        return K::run::<crate::simd::$name::$isa<true>>(input, output);
                    }
                    K::run::<crate::simd::$name::$isa<false>>(input, output)
                }
            }
        )*

        /// One kernel's entry points.
        pub struct Entry<Sig: Signature> {
            portable: EntryPoint<Sig>,
            $(#[cfg($built)] $name: EntryPoint<Sig>,)*
        }

        impl<Sig: Signature> Entry<Sig> {
            pub(crate) const fn new<K: Kernel<Sig>>() -> Self {
                Self {
                    portable: portable::enter::<Sig, K>,
                    $(#[cfg($built)] $name: $name::enter::<Sig, K>,)*
                }
            }

            /// The function for `isa`. Calling it on a CPU without `isa` is undefined.
            #[inline]
            pub(crate) const fn point(&self, isa: Isa) -> EntryPoint<Sig> {
                match isa {
                    $(#[cfg($built)] Isa::$isa => self.$name,)*
                    _ => self.portable,
                }
            }
        }
    };
}

for_each_target!(entry_points);

impl<Sig: Signature> Entry<Sig> {
    #[inline]
    pub(crate) fn call(
        &self,
        isa: Supported,
        input: Sig::Input<'_>,
        output: Sig::Output<'_>,
    ) -> Sig::Result {
        // SAFETY: an entry point is unsafe only for its target features, and `Supported` holds
        // either what `best_isa` found or an instruction set that it includes.
        unsafe { self.point(isa.isa())(input, output) }
    }
}
