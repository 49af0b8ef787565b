//! Sums, products and means.

use num_complex::Complex;

use super::conversion::power_of_two;
use super::each_part::EachPart;
use super::exact::{CarriedSum, CheckedProduct, most_terms, product_overflows};
use super::folds::PlainProduct;
use super::products::{ComplexProduct, times};
use super::retries::{RescaledMean, rescaled_sum};

lanefold_macros::reductions! {
    crate;
    list __for_each_arithmetic;

    /// The sum, which is 0 for no elements.
    ///
    /// A sum of integers or `bool` is exact, or is [`Error::Overflow`](crate::Error::Overflow) if 64 bits
    /// cannot hold it. [`Wrapping`](crate::op::Wrapping) gives the modular sum.
    ///
    /// A float sum is within `128·u·Σ|x|` of the exact one, along any axis and at any length, where `u`
    /// is 2⁻²⁴ for an `f32` result and 2⁻⁵³ for an `f64`.
    ///
    /// ```
    /// use lanefold::{op, reduce};
    ///
    /// assert_eq!(reduce(op::Sum, &[true, false, true]).scalar()?, 2u64);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub op Sum {
        /// The [`Sum`](crate::op::Sum) of a slice.
        ///
        /// ```
        /// assert_eq!(lanefold::sum(&[200u8, 100]), 300u64);
        /// ```
        ///
        /// # Panics
        ///
        /// If a sum of integers overflows 64 bits. [`reduce`](crate::reduce()) gives an error instead.
        pub fn sum;

        // A block is too short to overflow these lanes: 256 elements of a column, and about 32768
        // of a row.
        types {
            bool | u8 => { lane: u16, row_lane: u32, total: Wide, output: Wide, retry: CarriedSum },
            i8 => { lane: i16, row_lane: i32, total: Wide, output: Wide, retry: CarriedSum },
            u16 => { lane: u32, total: Wide, output: Wide, retry: CarriedSum },
            i16 => { lane: i32, total: Wide, output: Wide, retry: CarriedSum },
            u32 | i32 => { lane: Wide, output: Wide, retry: CarriedSum },
            floats => { lane: Wide, output: Wide },
        }
        state = V;
        empty = 0 as Output;
        fits = most_terms(size_of::<Element>());
        adds = true;
        accumulates = true;
        inline_finish = true;

        // Adding +0 would turn a −0 into +0.
        fn identity() -> State { V::splat(-0.0 as Lane) }
        fn step(sum: State, x: V) -> State { sum + x }
        fn step_packed(sum: State, x: Packed) -> State { sum + x.sum_groups() }
        fn merge(a: State, b: State) -> State { a + b }
        fn finish(sum: State) -> V { sum }

        fn needs_retry(_: State, count: V) -> Mask { count.convert::<u64>().gt(most_terms(size_of::<Element>())) }
        fn to_retry(sum: State) -> Retried { (sum, V::zero()) }

        also {
            types { u64 | i64 => { lane: Wide, output: Wide, retry: CarriedSum } }
            fold = CarriedSum;
            fits = 1;

            fn finish((sum, _): State) -> V { sum }
            fn needs_retry((_, wraps): State) -> Mask { !wraps.equals(0) }
            fn to_retry(sum: State) -> Retried { sum }
        }

        also {
            types { complex => { lane: Real, output: Element } }
            fold = EachPart<Sum>;
            empty = Complex::new(0.0, 0.0);

            fn finish((re, im): State) -> (V, V) { (re, im) }
        }
    }

    /// The product, which is 1 for no elements.
    ///
    /// A product of integers is exact, or is [`Error::Overflow`](crate::Error::Overflow) if 64 bits
    /// cannot hold it. [`Wrapping`](crate::op::Wrapping) gives the modular product.
    ///
    /// Floats keep their exponent apart, so only the whole product can overflow or underflow.
    ///
    /// ```
    /// use lanefold::{op, reduce};
    ///
    /// assert_eq!(reduce(op::Prod, &[0.5f32, 3.0]).scalar()?, 1.5);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub op Prod {
        /// The [`Prod`](crate::op::Prod) of a slice.
        ///
        /// ```
        /// assert_eq!(lanefold::prod(&[-100i8, 100]), -10_000i64);
        /// ```
        ///
        /// # Panics
        ///
        /// If a product of integers overflows 64 bits. [`reduce`](crate::reduce()) gives an error instead.
        pub fn prod;

        // The product is `fraction·2^exponent`. A block is too short for its exponent to round in an f32.
        types { floats => { lane: Wide, total: f64, output: Wide } }
        state = (V, V);
        empty = 1 as Output;
        accumulates = true;

        fn identity() -> State { (V::one(), V::zero()) }
        fn step(product: State, x: V) -> State { times(product, (x, -V::zero())) }
        fn merge(a: State, b: State) -> State { times(a, b) }
        fn finish((fraction, exponent): State) -> V { fraction.times_two_to(exponent) }

        also {
            types { bool => { lane: Native, total: Wide, output: Wide } }
            fold = PlainProduct;

            fn finish(product: State) -> V { product }
        }

        also {
            types {
                u64 | i64 => { lane: Wide, output: Wide, retry: CheckedProduct },
                integers => { through: ToLanes<Wide>, lane: Wide, output: Wide, retry: CheckedProduct },
            }
            fold = CheckedProduct;
            fits = 1;

            fn finish((product, _): State) -> V { product }
            fn needs_retry(product: State) -> Mask { product_overflows(product) }
            fn to_retry(product: State) -> Retried { product }
        }

        also {
            types { complex => { lane: f64, output: Element } }
            fold = ComplexProduct;
            empty = Complex::new(1.0, 0.0);

            fn finish(((re, im), exponent): State) -> (V, V) {
                (re.times_two_to(exponent), im.times_two_to(exponent))
            }
        }
    }

    /// The mean, which is NaN for no elements. It is finite even where the sum overflows.
    ///
    /// ```
    /// use lanefold::{op, reduce};
    ///
    /// assert_eq!(reduce(op::Mean, &[f32::MAX; 3]).scalar()?, f32::MAX);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub op Mean {
        /// The [`Mean`](crate::op::Mean) of a slice.
        ///
        /// ```
        /// assert_eq!(lanefold::mean(&[1u8, 2]), 1.5f64);
        /// ```
        pub fn mean;

        // Integers are summed exactly within a block, and blocks in f64, which cannot wrap.
        types {
            bool | u8 => { lane: u16, row_lane: u32, total: Float, output: Float },
            i8 => { lane: i16, row_lane: i32, total: Float, output: Float },
            u16 => { lane: u32, total: Float, output: Float },
            i16 => { lane: i32, total: Float, output: Float },
            u32 | i32 => { lane: Wide, total: Float, output: Float },
            f16 => { lane: Float, output: Float },
            floats => { lane: Float, output: Float, retry: RescaledMean },
        }
        fold = Sum;
        empty = Output::NAN;
        inline_finish = true;

        fn finish(sum: State, count: V) -> V { sum / count }
        fn needs_retry(sum: State) -> Mask { !sum.is_finite() }
        fn stands_in_range(_: State) -> bool { true }
        fn to_retry(sum: State) -> Retried { rescaled_sum(sum.cast()) }

        also {
            types { u64 | i64 => { lane: Wide, output: f64 } }
            fold = CarriedSum;

            fn finish((sum, wraps): State, count: V) -> V {
                (wraps.convert::<f64>() * power_of_two(64) + sum.convert::<f64>()) / count.convert::<u64>().convert::<f64>()
            }
        }

        also {
            types { complex => { lane: Real, output: Element, retry: RescaledMean } }
            fold = EachPart<Sum>;
            empty = Complex::new(Real::NAN, Real::NAN);

            fn finish((re, im): State, count: V) -> (V, V) { (re / count, im / count) }

            fn needs_retry((re, im): State) -> Mask { !(re.is_finite() & im.is_finite()) }
            fn stands_in_range((re, im): State) -> bool { !(re.is_finite() | im.is_finite()).0 }

            fn to_retry((re, im): State) -> Retried {
                (rescaled_sum(re.cast()), rescaled_sum(im.cast()))
            }
        }
    }
}
