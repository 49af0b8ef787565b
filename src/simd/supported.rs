//! Which instruction set is in use.

use std::sync::LazyLock;

use super::Isa;
use super::targets::best_isa;

impl Isa {
    /// The instruction set that calls use by default.
    ///
    /// `LANEFOLD_ISA` is read once, by the first call that needs it. It may be `baseline`, `avx2`,
    /// `avx512` or `neon`, in either case. Any other value is ignored.
    ///
    /// ```
    /// println!("lanefold runs on {}", lanefold::Isa::detect());
    /// ```
    #[inline]
    pub fn detect() -> Self {
        Supported::detect().isa()
    }

    /// Whether calls can use this instruction set: it is [`Isa::detect`], or a lower one.
    ///
    /// ```
    /// assert!(lanefold::Isa::Baseline.is_available());
    /// ```
    pub fn is_available(self) -> bool {
        Supported::detect().lowered(self).isa() == self
    }
}

/// Proof that this CPU runs an instruction set, and that this build has kernels for it.
#[derive(Clone, Copy, Debug)]
pub struct Supported(Isa);

impl Supported {
    /// Whether its backend is a fallback, for which kernels leave out their shortcuts.
    #[inline]
    pub(crate) fn is_fallback(self) -> bool {
        cfg!(target_arch = "x86_64") && self.isa() == Isa::Baseline
    }

    #[inline]
    pub(crate) fn detect() -> Self {
        static DEFAULT: LazyLock<Supported> = LazyLock::new(|| {
            let wanted = std::env::var("LANEFOLD_ISA").unwrap_or_default();
            Isa::ALL
                .iter()
                .copied()
                .filter(|isa| isa.name().eq_ignore_ascii_case(&wanted))
                .fold(Supported(best_isa()), Supported::lowered)
        });
        *DEFAULT
    }

    /// `wanted`, if this instruction set includes it.
    #[inline]
    pub(crate) fn lowered(self, wanted: Isa) -> Self {
        match (self.0, wanted) {
            (_, Isa::Baseline) | (Isa::Avx512, Isa::Avx2) => Self(wanted),
            _ => self,
        }
    }

    #[inline]
    pub(crate) fn isa(self) -> Isa {
        self.0
    }
}
