//! The ops and types that stand for the rest where compiling all would take too long. The tests, the
//! benchmarks and `scripts/asm` share it.

/// A few ops on every type, every op on `f32`, and what else takes an instruction that those do not.
pub const fn is_in_sample(op: &str, element: &str) -> bool {
    matches!(
        (op.as_bytes(), element.as_bytes()),
        (b"Sum" | b"Max" | b"Sub" | b"Less", _)
            | (_, b"f32")
            | (b"ArgMax", b"u8" | b"i8" | b"i16" | b"u32" | b"i64" | b"f16" | b"f64")
            | (b"Min", b"f16" | b"bf16")
            | (b"Prod", b"bool" | b"i64" | b"complex_f32")
            | (b"Mean", b"u8" | b"u64" | b"i64")
            | (b"Var", b"i8" | b"i32" | b"u64" | b"f16" | b"bf16" | b"f64")
            | (b"MinMax" | b"LogSumExp" | b"LpNorm" | b"Std" | b"CosineDistance", b"f64")
            | (b"LinfNorm", b"i64" | b"complex_f32")
            | (b"BitAnd" | b"BitOr" | b"BitXor", b"u8")
            | (b"All", b"i16")
            | (b"Dot", b"u8" | b"i8" | b"i32" | b"i64" | b"bf16" | b"complex_f32")
            | (b"Manhattan", b"u8" | b"u64")
            | (b"Euclidean", b"u8" | b"f64")
            | (b"Mul", b"u8" | b"i64")
            | (b"Div", b"i32" | b"complex_f32")
            | (b"Chebyshev", b"i8")
            | (b"BitHamming", b"u8" | b"u64")
            | (b"Skewness" | b"WeightedMean" | b"WeightedVar" | b"Covariance", b"f64")
            | (b"Correlation", b"i64")
            | (b"Softmax" | b"LayerNorm", b"f16" | b"i64" | b"f64")
            | (b"RmsNorm", b"u8" | b"bf16" | b"f64")
            | (b"LogSoftmax" | b"QuantizeI8", b"f64")
    )
}
