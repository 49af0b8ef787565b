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

macro_rules! entry_points {
    ($($isa:ident, $name:ident: $target:tt enables [$($feature:tt)*] if $built:meta;)*) => {
        /// The compiler shares out functions by their module, and methods by that of their type. So as methods, each kind
        /// of kernel is compiled apart, and a large build keeps all its cores busy.
        trait EntryPoints<Sig: Signature>: Kernel<Sig> {
            fn portable(input: Sig::Input<'_>, output: Sig::Output<'_>) -> Sig::Result {
                if const { Self::MULTIPLIES_BYTES && cfg!(target_arch = "aarch64") } && has_dot_products() {
                    return Self::run::<crate::simd::portable::Narrow<true>>(input, output);
                }
                Self::run::<crate::simd::Portable>(input, output)
            }

            $(
                /// # Safety
                /// The CPU must have this instruction set.
                #[cfg($built)]
                $(#[target_feature(enable = $feature)])*
                unsafe fn $name(input: Sig::Input<'_>, output: Sig::Output<'_>) -> Sig::Result {
                    if const { Self::MULTIPLIES_BYTES } && has_dot_products() {
                        return Self::run::<crate::simd::$name::$isa<true>>(input, output);
                    }
                    Self::run::<crate::simd::$name::$isa<false>>(input, output)
                }
            )*
        }

        impl<Sig: Signature, K: Kernel<Sig>> EntryPoints<Sig> for K {}

        /// One kernel's entry points.
        pub struct Entry<Sig: Signature> {
            portable: EntryPoint<Sig>,
            $(#[cfg($built)] $name: EntryPoint<Sig>,)*
        }

        impl<Sig: Signature> Entry<Sig> {
            pub(crate) const fn new<K: Kernel<Sig>>() -> Self {
                Self {
                    portable: K::portable,
                    $(#[cfg($built)] $name: K::$name,)*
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
