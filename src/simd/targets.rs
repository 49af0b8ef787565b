//! The CPU features of each instruction set, and which of them this CPU has.

use super::Isa;

/// An instruction set is chosen only if the CPU has all of its target, and the target has every
/// feature that its entry points enable. The best comes first, and has the features of the rest.
///
/// `multiversion` adds Ice Lake's features to an AVX-512 target, which keeps Skylake-X on AVX2. It
/// adds none under `--cfg multiversion_allow_slow_avx512`, so the target cannot rely on them. The
/// entry points leave them out: with GFNI the compiler shifts bytes by an instruction that Bochs 2.7
/// gets wrong, so the kernels could not be tested.
///
/// `--cfg lanefold_baseline_only` leaves out AVX2. That halves the build of tests which are not about kernels.
macro_rules! for_each_target {
    ($callback:ident) => {
        $callback! {
            Avx512, avx512: "x86_64+avx2+fma+f16c+popcnt+bmi1+bmi2+avx512f+avx512bw+avx512dq+avx512vl"
                enables ["avx2" "fma" "f16c" "popcnt" "bmi1" "bmi2" "avx512f" "avx512bw" "avx512dq" "avx512vl"]
                if all(target_arch = "x86_64", feature = "avx512");
            Avx2, avx2: "x86_64+avx2+fma+f16c+popcnt" enables ["avx2" "fma" "f16c" "popcnt"]
                if all(target_arch = "x86_64", not(lanefold_baseline_only));
        }
    };
}

pub(super) use for_each_target;

macro_rules! detection {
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
                /// Runs `work` in a function of its own, which has this instruction set's features.
                #[inline]
                $(#[target_feature(enable = $feature)])*
                pub(in crate::simd) fn call<R>(work: impl FnOnce() -> R) -> R {
                    work()
                }
            }
        )*
    };
}

for_each_target!(detection);
