//! Sums, products and means.

use num_complex::Complex;

use super::each_part::EachPart;
use super::exact::{CarriedSum, CheckedProduct, most_terms, product_overflows};
use super::intake::power_of_two;
use super::products::{ComplexProduct, times};
use super::rescues::{RescaledMean, rescaled_sum};
use super::wrapping::WrappingProd;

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
        /// If a sum of integers overflows 64 bits. [`reduce`](crate::reduce) gives an error instead.
        pub fn sum;

        // A block is too short to overflow these lanes: 256 elements of a column, and about 32768
        // of a row.
        types {
            bool | u8 => { lane: u16, row_lane: u32, total: Wide, output: Wide, rescue: CarriedSum },
            i8 => { lane: i16, row_lane: i32, total: Wide, output: Wide, rescue: CarriedSum },
            u16 => { lane: u32, total: Wide, output: Wide, rescue: CarriedSum },
            i16 => { lane: i32, total: Wide, output: Wide, rescue: CarriedSum },
            u32 | i32 => { lane: Wide, output: Wide, rescue: CarriedSum },
            floats => { lane: Wide, output: Wide },
        }
        state = V;
        empty = 0 as Output;
        fits = most_terms(size_of::<Element>());
        accumulates = true;
        fused = true;

        // Adding +0 would turn a −0 into +0.
        fn identity() -> State { V::splat(-0.0 as Lane) }
        fn step(sum: State, x: V) -> State { sum + x }
        fn step_packed(sum: State, x: Packed) -> State { sum + x.sum_groups() }
        fn merge(a: State, b: State) -> State { a + b }
        fn finish(sum: State) -> Output { sum.get() }

        fn needs_rescue(_: State, count: Lane) -> bool { count as u64 > most_terms(size_of::<Element>()) }
        fn to_rescue(sum: State) -> Rescued { (sum, V::zero()) }

        also {
            types { u64 | i64 => { lane: Wide, output: Wide, rescue: CarriedSum } }
            fold = CarriedSum;
            fits = 1;

            fn finish((sum, _): State) -> Output { sum.get() }
            fn needs_rescue((_, wraps): State) -> bool { wraps.get() != 0 }
            fn to_rescue(sum: State) -> Rescued { sum }
        }

        also {
            types { complex => { lane: Real, output: Element } }
            fold = EachPart<Sum>;
            empty = Complex::new(0.0, 0.0);

            fn finish((re, im): State) -> Output { Complex::new(re.get(), im.get()) }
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
        /// If a product of integers overflows 64 bits. [`reduce`](crate::reduce) gives an error instead.
        pub fn prod;

        // The product is `fraction·2^exponent`. A block is too short for its exponent to round in an f32.
        types { floats => { lane: Wide, total: f64, output: Wide } }
        state = (V, V);
        empty = 1 as Output;
        accumulates = true;

        fn identity() -> State { (V::one(), V::zero()) }
        fn step(product: State, x: V) -> State { times(product, (x, -V::zero())) }
        fn merge(a: State, b: State) -> State { times(a, b) }
        fn finish((fraction, exponent): State) -> Output { fraction.times_two_to(exponent).cast() }

        also {
            types { bool => { lane: Native, total: Wide, output: Wide } }
            fold = WrappingProd;

            fn finish(product: State) -> Output { product.get() }
        }

        also {
            types {
                u64 | i64 => { lane: Wide, output: Wide, rescue: CheckedProduct },
                integers => { through: Converted<Wide>, lane: Wide, output: Wide, rescue: CheckedProduct },
            }
            fold = CheckedProduct;
            fits = 1;

            fn finish((product, _): State) -> Output { product.get() }
            fn needs_rescue(product: State) -> bool { product_overflows(product) }
            fn to_rescue(product: State) -> Rescued { product }
        }

        also {
            types { complex => { lane: f64, output: Element } }
            fold = ComplexProduct;
            empty = Complex::new(1.0, 0.0);

            fn finish(((re, im), exponent): State) -> Output {
                Complex::new(re.times_two_to(exponent).cast(), im.times_two_to(exponent).cast())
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
            floats => { lane: Float, output: Float, rescue: RescaledMean },
        }
        fold = Sum;
        empty = Output::NAN;
        fused = true;

        fn finish(sum: State, count: Lane) -> Output { sum.get() / count }
        fn needs_rescue(sum: State) -> bool { !sum.get().is_finite() }
        fn to_rescue(sum: State) -> Rescued { rescaled_sum(sum.cast()) }

        also {
            types { u64 | i64 => { lane: Wide, output: f64 } }
            fold = CarriedSum;

            fn finish((sum, wraps): State, count: Lane) -> Output {
                (wraps.cast::<f64>() * power_of_two(64) + sum.cast::<f64>()) / count as u64 as f64
            }
        }

        also {
            types { complex => { lane: Real, output: Element, rescue: RescaledMean } }
            fold = EachPart<Sum>;
            empty = Complex::new(Real::NAN, Real::NAN);

            fn finish((re, im): State, count: Lane) -> Output {
                Complex::new(re.get() / count, im.get() / count)
            }

            fn needs_rescue((re, im): State) -> bool { !re.get().is_finite() | !im.get().is_finite() }

            fn to_rescue((re, im): State) -> Rescued {
                (rescaled_sum(re.cast()), rescaled_sum(im.cast()))
            }
        }
    }
}
