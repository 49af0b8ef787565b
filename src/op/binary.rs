//! Arithmetic on two elements. Half floats are combined in `f32`, and the result is rounded once more.

use super::complex_retries::{Product, Quotient};
use super::folds::{Pair, times};
use crate::simd::{Float, Simd, Vector};

lanefold_macros::reductions! {
    crate;
    list __for_each_binary;

    /// `a + b`. Integers wrap, and for `bool` it is `a | b`.
    ///
    /// ```
    /// use lanefold::{broadcast, op};
    ///
    /// assert_eq!(broadcast(op::Add, &[1u8, 250], 10).run()?.as_slice(), [11, 4]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub broadcast op Add {
        types { bool | reals => { lane: Native, output: Element } }
        residuals = Added;
        fn apply(a: V, b: V) -> V { a + b }

        also {
            types { complex => { lane: Real, output: Element } }
            fn apply(a: (V, V), b: (V, V)) -> (V, V) { (a.0 + b.0, a.1 + b.1) }
        }
    }

    /// `a − b`. Integers wrap.
    ///
    /// ```
    /// use lanefold::{broadcast, op};
    ///
    /// assert_eq!(broadcast(op::Sub, 1.0, &[0.25f32, 3.0]).run()?.as_slice(), [0.75, -2.0]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub broadcast op Sub {
        types { reals => { lane: Native, output: Element } }
        residuals = Added;
        fn apply(a: V, b: V) -> V { a - b }

        also {
            types { complex => { lane: Real, output: Element } }
            fn apply(a: (V, V), b: (V, V)) -> (V, V) { (a.0 - b.0, a.1 - b.1) }
        }
    }

    /// `a·b`. Integers wrap, and for `bool` it is `a & b`.
    ///
    /// ```
    /// use lanefold::{broadcast, op};
    ///
    /// assert_eq!(broadcast(op::Mul, &[1.5f32, 2.0], &[true, false]).run()?.as_slice(), [1.5, 0.0]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub broadcast op Mul {
        types { bool | reals => { lane: Native, output: Element } }
        fn apply(a: V, b: V) -> V { a * b }

        also {
            types { complex => { lane: Real, output: Element } }
            retry = Product;
            fn apply(a: (V, V), b: (V, V)) -> (V, V) { times(a, b) }
        }
    }

    /// `a / b`, by true division and never by a reciprocal. Integers and `bool` are divided in `f64`.
    ///
    /// ```
    /// use lanefold::{broadcast, op};
    ///
    /// assert_eq!(broadcast(op::Div, &[7i32, 1], &[2i32, 0]).run()?.as_slice(), [3.5, f64::INFINITY]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub broadcast op Div {
        types {
            floats => { lane: Native, output: Element },
            bool | integers => { lane: f64, output: f64 },
        }
        fn apply(a: V, b: V) -> V { a / b }

        also {
            types { complex => { lane: Real, output: Element } }
            retry = Quotient;
            fn apply(a: (V, V), b: (V, V)) -> (V, V) { quotient(a, b) }
        }
    }

    /// `a + alpha·b`, where the product is rounded first, but does not overflow by itself. Integers wrap,
    /// and need a whole `alpha`.
    ///
    /// ```
    /// use lanefold::{broadcast, op};
    ///
    /// assert_eq!(broadcast(op::AddScaled(2), &[10i32], &[1i32, 2, 3]).run()?.as_slice(), [12, 14, 16]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub broadcast op AddScaled(alpha) {
        types { reals => { lane: Native, output: Element } }
        residuals = Added;
        fn apply(a: V, b: V) -> V { alpha.add(a, b) }

        also {
            types { complex => { lane: Real, output: Element } }
            fn apply(a: (V, V), b: (V, V)) -> (V, V) { (alpha.add(a.0, b.0), alpha.add(a.1, b.1)) }
        }
    }

    /// `a − alpha·b`, as for [`AddScaled`].
    ///
    /// ```
    /// use lanefold::{broadcast, op};
    ///
    /// assert_eq!(broadcast(op::SubScaled(0.5), &[1.0f32, 2.0], &[4.0f32]).run()?.as_slice(), [-1.0, 0.0]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub broadcast op SubScaled(alpha) {
        types { reals => { lane: Native, output: Element } }
        residuals = Added;
        fn apply(a: V, b: V) -> V { alpha.subtract(a, b) }

        also {
            types { complex => { lane: Real, output: Element } }
            fn apply(a: (V, V), b: (V, V)) -> (V, V) {
                (alpha.subtract(a.0, b.0), alpha.subtract(a.1, b.1))
            }
        }
    }

    /// The smaller of the two. NaN wins, and −0 is below +0.
    ///
    /// ```
    /// use lanefold::{broadcast, op};
    ///
    /// assert_eq!(broadcast(op::Minimum, &[3u8, 200], 100).run()?.as_slice(), [3, 100]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub broadcast op Minimum {
        types { bool | reals => { lane: Native, output: Element } }
        fn apply(a: V, b: V) -> V { a.minimum(b) }
    }

    /// The larger of the two. NaN wins, and +0 is above −0.
    ///
    /// ```
    /// use lanefold::{broadcast, op};
    ///
    /// assert_eq!(broadcast(op::Maximum, &[-3.0f32, 2.0], 0.0).run()?.as_slice(), [0.0, 2.0]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub broadcast op Maximum {
        types { bool | reals => { lane: Native, output: Element } }
        fn apply(a: V, b: V) -> V { a.maximum(b) }
    }
}

/// Smith's method: both are first divided by the larger part of `b`, so no square can overflow.
#[inline(always)]
fn quotient<S: Simd, L: Float>(a: Pair<S, L>, b: Pair<S, L>) -> Pair<S, L> {
    // Multiplying both by −i makes the real part of `b` the larger.
    let turns = b.0.abs().lt(b.1.abs());
    let a = (a.0.replace(turns, a.1), a.1.replace(turns, -a.0));
    let b = (b.0.replace(turns, b.1), b.1.replace(turns, -b.0));
    let is_real = b.1.equals(Vector::zero());
    let ratio = b.1 / b.0;
    let (re, im) =
        ((a.0 + a.1 * ratio).replace(is_real, a.0), (a.1 - a.0 * ratio).replace(is_real, a.1));
    let divisor = (b.0 + b.1 * ratio).replace(is_real, b.0);
    (re / divisor, im / divisor)
}
