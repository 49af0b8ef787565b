//! The instruction sets, and their names.

use std::fmt;

/// An instruction set that kernels are compiled for.
///
/// The best one that the CPU has is used, unless the variable `LANEFOLD_ISA` or
/// [`Reduce::isa`](crate::Reduce::isa) asks for a lower one. A request for one that is not
/// available changes nothing.
///
/// ```
/// use lanefold::Isa;
///
/// assert!(Isa::detect().is_available());
/// assert_eq!(Isa::Avx2.to_string(), "avx2");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Isa {
    /// What the target guarantees: SSE2, wasm SIMD, or plain code. On AArch64 that is NEON.
    Baseline,
    /// AVX2, with FMA, F16C and POPCNT.
    Avx2,
    /// AVX-512 as Ice Lake and Zen 4 have it. It needs the crate's feature `avx512`.
    ///
    /// Skylake-X and Cascade Lake may lower their clocks for it, so they stay on AVX2 unless the
    /// program is built with `RUSTFLAGS="--cfg multiversion_allow_slow_avx512"`.
    Avx512,
    /// NEON, on AArch64.
    Neon,
}

impl Isa {
    /// Every instruction set, whether or not this CPU and this build have it. Each comes after those
    /// that it includes.
    ///
    /// ```
    /// use lanefold::Isa;
    ///
    /// let best = Isa::ALL.iter().rfind(|isa| isa.is_available());
    /// assert_eq!(best, Some(&Isa::detect()));
    /// ```
    pub const ALL: &[Isa] = &[Self::Baseline, Self::Avx2, Self::Avx512, Self::Neon];

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Baseline => "baseline",
            Self::Avx2 => "avx2",
            Self::Avx512 => "avx512",
            Self::Neon => "neon",
        }
    }
}

impl fmt::Display for Isa {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
