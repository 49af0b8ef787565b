//! Variances.

use num_complex::Complex;

use super::each_part::EachPart;
use super::folds::ByteSums;
use super::integer_moments::{IntegerMoments, with_float_origin};
use super::moments::{
    Moments, MomentsWithMean, Summary, are_unsound, has_non_finite, is_unsound, of_integers,
    widened,
};
use super::scaled_moments::{ScaledMoments, scaled};

/// From this many bytes on, the sum of their squares may not fit an `i64`.
const MAX_EXACT_BYTES: u64 = 1 << 47;

/// Declares the ops that differ only in the `result` that they make of a mean and a variance. That
/// is of the elements divided by `scale`, which is 1 except in the op's `retry`.
macro_rules! statistics {
    (
        $(
            $(#[$docs:meta])*
            $name:ident {
                $(#[$function_docs:meta])*
                $function:ident;
                fold_of_f32 = $fold:ident;
                retry = $retry:ident;
                output = $output:tt;
                empty = $empty:expr, $complex_empty:expr;
                result = |$mean:pat_param, $variance:ident, $scale:ident| $result:expr;
            }
        )*
    ) => {
        lanefold_macros::reductions! {
            crate;
            list __for_each_statistic;

            $(
                $(#[$docs])*
                pub op $name {
                    $(#[$function_docs])*
                    pub fn $function;

                    /// The divisor is the count less this: 0 for a whole population, and 1 for a sample.
                    pub ddof: usize;

                    types {
                        f16 | bf16 | f32 => { lane: f32, output: $output, retry: $retry },
                    }
                    fold = $fold;
                    empty = $empty;

                    fn finish(sums: State) -> _ {
                        let ($mean, $variance, $scale) = sums.summary(ddof);
                        $result
                    }

                    fn needs_retry(sums: State) -> Mask { is_unsound(sums, ddof) }
                    fn stands_in_range(sums: State) -> bool { has_non_finite(sums) }
                    fn to_retry(sums: State) -> Retried { widened(sums) }

                    also {
                        types {
                            i32 => { through: Direct, lane: f64, output: $output },
                            u16 | u32 | i16 => { lane: f64, output: $output },
                        }
                        fold = Moments;
                    }

                    also {
                        types { f64 => { lane: f64, output: $output, retry: $retry } }
                        fold = Moments;

                        fn needs_retry(sums: State) -> Mask { is_unsound(sums, ddof) }
                        fn stands_in_range(sums: State) -> bool { has_non_finite(sums) }
                        fn to_retry(sums: State) -> Retried { scaled(sums) }
                    }

                    also {
                        types { u8 | i8 => { lane: i32, total: i64, output: $output, retry: $retry } }
                        fold = ByteSums;

                        fn finish(exact: State, count: V) -> _ {
                            let (_, $variance, $scale) = of_integers(exact, count).summary(ddof);
                            let $mean = exact.0.convert::<f64>() / count.convert::<f64>();
                            $result
                        }

                        fn needs_retry(_: State, count: V) -> Mask { count.convert::<u64>().ge(MAX_EXACT_BYTES) }
                        fn to_retry(exact: State, count: Lane) -> Retried { of_integers(exact, V::splat(count)) }
                    }

                    also {
                        types { u64 | i64 => { through: Bits<f64>, lane: f64, output: $output } }
                        fold = IntegerMoments<Element>;

                        fn finish(sums: State) -> _ {
                            let ($mean, $variance, $scale) = with_float_origin::<_, Element>(sums).summary(ddof);
                            $result
                        }
                    }

                    also {
                        types { complex_f32 => { lane: f32, output: $output, retry: $retry } }
                        fold = EachPart<$fold>;
                        empty = $complex_empty;

                        fn needs_retry(parts: State) -> Mask { are_unsound(parts, ddof) }
                        fn stands_in_range((re, im): State) -> bool { has_non_finite(re) & has_non_finite(im) }
                        fn to_retry((re, im): State) -> Retried { (widened(re), widened(im)) }
                    }

                    also {
                        types { complex_f64 => { lane: f64, output: $output, retry: $retry } }
                        fold = EachPart<Moments>;
                        empty = $complex_empty;

                        fn needs_retry(parts: State) -> Mask { are_unsound(parts, ddof) }
                        fn stands_in_range((re, im): State) -> bool { has_non_finite(re) & has_non_finite(im) }
                        fn to_retry((re, im): State) -> Retried { (scaled(re), scaled(im)) }
                    }
                }
            )*
        }

        use retries::{$($retry),*};

        mod retries {
            use super::*;

            lanefold_macros::reductions! {
                crate;

                $(
                    pub op $retry {
                        pub ddof: usize;

                        types {
                            u8 | i8 | f16 | bf16 | f32 => { through: ToLanes<f64>, lane: f64, output: $output },
                        }
                        fold = Moments;

                        fn finish(sums: State) -> _ {
                            let ($mean, $variance, $scale) = sums.summary(ddof);
                            $result
                        }

                        also {
                            types { f64 => { through: ToLanes<f64>, lane: f64, output: $output } }
                            fold = ScaledMoments;
                        }

                        also {
                            types { complex_f32 => { lane: f64, output: $output } }
                            fold = EachPart<Moments>;
                        }

                        also {
                            types { complex_f64 => { lane: f64, output: $output } }
                            fold = EachPart<ScaledMoments>;
                        }
                    }
                )*
            }
        }
    };
}

statistics! {
    /// The variance, `Σ|x − mean|² / (n − ddof)`, in one pass. It is NaN if `n ≤ ddof`, or if any
    /// element is not finite.
    ///
    /// It does not cancel: constant data gives exactly 0, and a large mean costs no accuracy.
    ///
    /// ```
    /// use lanefold::{op, reduce};
    ///
    /// assert_eq!(reduce(op::Var { ddof: 1 }, &[2281.5f32, 2281.25]).scalar()?, 0.03125);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    Var {
        /// The [`Var`](crate::op::Var) of a slice.
        ///
        /// ```
        /// assert_eq!(lanefold::var(&[1u8, 5], 0), 4.0f64);
        /// ```
        var;
        fold_of_f32 = Moments;
        retry = RetriedVar;
        output = Real;
        empty = Real::NAN, Real::NAN;
        result = |_, variance, scale| variance * scale * scale;
    }

    /// The standard deviation, which is the square root of [`Var`]. It is right even where the
    /// variance overflows or underflows.
    ///
    /// ```
    /// use lanefold::{op, reduce};
    ///
    /// assert_eq!(reduce(op::Std { ddof: 0 }, &[-3e38f32, 3e38]).scalar()?, 3e38);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    Std {
        /// The [`Std`](crate::op::Std) of a slice.
        ///
        /// ```
        /// assert_eq!(lanefold::std(&[1u8, 5], 0), 2.0f64);
        /// ```
        std;
        fold_of_f32 = Moments;
        retry = RetriedStd;
        output = Real;
        empty = Real::NAN, Real::NAN;
        result = |_, variance, scale| variance.sqrt() * scale;
    }

    /// The mean and the [`Var`], in one pass. The mean may differ from [`Mean`](crate::op::Mean)'s
    /// in its last bits.
    ///
    /// ```
    /// use lanefold::{View, op, reduce};
    ///
    /// let rows = View::new(&[1.0f32, 3.0, 10.0, 10.0], &[2, 2])?;
    /// let stats = reduce(op::MeanVar { ddof: 0 }, &rows).axis(-1).run()?;
    /// assert_eq!(stats.as_slice(), [(2.0, 1.0), (10.0, 0.0)]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    MeanVar {
        /// The [`MeanVar`](crate::op::MeanVar) of a slice.
        ///
        /// ```
        /// assert_eq!(lanefold::mean_var(&[1u8, 5], 1), (3.0f64, 8.0f64));
        /// ```
        mean_var;
        fold_of_f32 = MomentsWithMean;
        retry = RetriedMeanVar;
        output = (Float, Real);
        empty = (Real::NAN, Real::NAN), (Complex::new(Real::NAN, Real::NAN), Real::NAN);
        result = |mean, variance, scale| (mean, variance * scale * scale);
    }
}
