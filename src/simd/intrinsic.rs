//! The one place where backends call the intrinsics that touch no memory.

/// Calls an intrinsic that works on registers alone, reinterpreting each argument and the result
/// as the type that is needed. Only for code that is reached through a backend's methods.
macro_rules! intrinsic {
    ($name:ident $(::<$constant:tt>)? ($($argument:expr),*)) => {{
        #[allow(unnecessary_transmutes, clippy::missing_transmute_annotations, clippy::useless_transmute)]
        // SAFETY: SSE2 and NEON are part of their targets. A wider backend's type is private, and code
        // gets it only from its entry point, which is called only once the CPU is known to have its
        // features. Registers and integers are valid with any bits.
        let result = unsafe {
            std::mem::transmute($name $(::<$constant>)? ($(std::mem::transmute($argument)),*))
        };
        result
    }};
}
