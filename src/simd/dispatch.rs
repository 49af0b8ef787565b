//! From a kernel that is generic over the backend to one entry point for each instruction set.

use super::{Blocks, Isa, Supported};

/// The arguments and result of a kind of kernel, with the op and the element type erased.
pub trait Signature: 'static {
    type Input<'a>;
    type Output<'a>;
    type Result;
}

/// A loop that is compiled once for each instruction set.
pub(crate) trait Kernel<Sig: Signature> {
    /// Must be `#[inline(always)]`, as must all that it calls with `S`.
    fn run<S: Blocks>(input: Sig::Input<'_>, output: Sig::Output<'_>) -> Sig::Result;
}

type EntryPoint<Sig> = for<'a, 'b> unsafe fn(
    <Sig as Signature>::Input<'a>,
    <Sig as Signature>::Output<'b>,
) -> <Sig as Signature>::Result;

// The compiler shares out its work by module, so each instruction set's entry points have their own.
mod portable {
    use super::{Kernel, Signature};

    pub(super) fn enter<Sig: Signature, K: Kernel<Sig>>(
        input: Sig::Input<'_>,
        output: Sig::Output<'_>,
    ) -> Sig::Result {
        K::run::<crate::simd::Portable>(input, output)
    }
}

/// An instruction set is chosen only if the CPU has all of its target, and the target has every
/// feature that its entry points enable. The best comes first, and has the features of the rest.
///
/// `multiversion` adds Ice Lake's features to an AVX-512 target, which keeps Skylake-X on AVX2. It
/// adds none under `--cfg multiversion_allow_slow_avx512`, so the target cannot rely on them. The
/// entry points leave them out: with GFNI the compiler shifts bytes by an instruction that Bochs 2.7
/// gets wrong, so the kernels could not be tested.
macro_rules! targets {
    // `multiversion` does not see through a `literal` fragment, so the strings are matched as `tt`.
    ($($isa:ident, $name:ident: $target:tt enables [$($feature:tt)*] if $built:meta;)*) => {
        /// The best instruction set that this CPU has and this build contains.
        pub(super) fn best_isa() -> Isa {
            $(
                #[cfg($built)]
                {
                    #[multiversion::multiversion(targets($target))]
                    fn detected() -> bool {
                        multiversion::target::target_cfg_f!(all($(target_feature = $feature),*))
                    }
                    if detected() {
                        return Isa::$isa;
                    }
                }
            )*
            if cfg!(target_arch = "aarch64") { Isa::Neon } else { Isa::Baseline }
        }

        $(
            #[cfg($built)]
            pub(super) mod $name {
                use super::{Kernel, Signature};

                $(#[target_feature(enable = $feature)])*
                pub(super) fn enter<Sig: Signature, K: Kernel<Sig>>(
                    input: Sig::Input<'_>,
                    output: Sig::Output<'_>,
                ) -> Sig::Result {
                    K::run::<crate::simd::$name::$isa>(input, output)
                }

                #[inline]
                $(#[target_feature(enable = $feature)])*
                pub(in crate::simd) fn call<R>(work: impl FnOnce() -> R) -> R {
                    work()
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

targets! {
    Avx512, avx512: "x86_64+avx2+fma+f16c+bmi1+bmi2+avx512f+avx512bw+avx512dq+avx512vl"
        enables ["avx2" "fma" "f16c" "bmi1" "bmi2" "avx512f" "avx512bw" "avx512dq" "avx512vl"]
        if all(target_arch = "x86_64", feature = "avx512");
    Avx2, avx2: "x86_64+avx2+fma+f16c" enables ["avx2" "fma" "f16c"] if target_arch = "x86_64";
}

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
