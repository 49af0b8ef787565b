//! Variances.

use num_complex::Complex;

use super::each_part::EachPart;
use super::folds::ByteSums;
use super::intake::shrinking;
use super::moments::{self, Moments, is_out_of_range, of_integers, shrunk, spread, variance};
use crate::array::CastTo;

/// From this many bytes on, the sum of their squares may not fit an `i64`.
const MAX_EXACT_BYTES: u64 = 1 << 47;

/// Declares the ops that differ only in the `result` that they make of a mean and a variance. Those
/// are of the elements divided by `scale`, which is 1 except in the op's `rescue`.
macro_rules! statistics {
    (
        $(
            $(#[$docs:meta])*
            $name:ident {
                $(#[$function_docs:meta])*
                $function:ident;
                rescue = $rescue:ident;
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
                        f16 | bf16 => {
                            through: Converted<f32>, lane: f32, output: $output, rescue: $rescue,
                        },
                        floats => { lane: Float, output: $output, rescue: $rescue },
                        u16 | u32 | u64 | i16 | i32 | i64 => { lane: f64, output: $output },
                    }
                    fold = Moments;
                    empty = $empty;

                    fn finish(sums: State) -> Output {
                        let ($mean, $scale) = (moments::mean(sums).get(), 1 as Real);
                        let $variance = variance(spread(sums), sums.3, ddof).get();
                        $result
                    }

                    fn needs_rescue(sums: State) -> bool { is_out_of_range(sums) }
                    fn to_rescue(sums: State) -> Rescued { shrunk(sums, shrinking::<Element>()) }

                    also {
                        types { u8 | i8 => { lane: i32, total: i64, output: $output, rescue: $rescue } }
                        fold = ByteSums;

                        fn finish(exact: State, count: Lane) -> Output {
                            let sums = of_integers(exact, count);
                            let ($mean, $scale) = (exact.0.cast::<f64>() / count as f64, 1f64);
                            let $variance = variance(spread(sums), sums.3, ddof).get();
                            $result
                        }

                        fn needs_rescue(_: State, count: Lane) -> bool { count as u64 >= MAX_EXACT_BYTES }
                        fn to_rescue(exact: State, count: Lane) -> Rescued { of_integers(exact, count) }
                    }

                    also {
                        types { complex => { lane: Real, output: $output, rescue: $rescue } }
                        fold = EachPart<Moments>;
                        empty = $complex_empty;

                        fn finish((re, im): State) -> Output {
                            let mean = Complex::new(moments::mean(re).get(), moments::mean(im).get());
                            let ($mean, $scale) = (mean, 1 as Real);
                            let $variance = variance(spread(re) + spread(im), re.3, ddof).get();
                            $result
                        }

                        fn needs_rescue((re, im): State) -> bool {
                            is_out_of_range(re) | is_out_of_range(im)
                        }

                        fn to_rescue((re, im): State) -> Rescued {
                            (shrunk(re, shrinking::<Element>()), shrunk(im, shrinking::<Element>()))
                        }
                    }
                }
            )*
        }

        use rescues::{$($rescue),*};

        mod rescues {
            use super::*;

            lanefold_macros::reductions! {
                crate;

                $(
                    pub op $rescue {
                        pub ddof: usize;

                        types { u8 | i8 | floats => { through: Shrunk<f64>, lane: f64, output: $output } }
                        fold = Moments;

                        fn finish(sums: State) -> Output {
                            let $scale: f64 = shrinking::<Element>();
                            let $mean = moments::mean(sums).get() * $scale;
                            let $variance: f64 = variance(spread(sums), sums.3, ddof).get();
                            let result = $result;
                            cast(result)
                        }

                        also {
                            types { complex => { through: Shrunk<f64>, lane: f64, output: $output } }
                            fold = EachPart<Moments>;

                            fn finish((re, im): State) -> Output {
                                let $scale: f64 = shrinking::<Element>();
                                let mean = Complex::new(moments::mean(re).get(), moments::mean(im).get());
                                let $mean = mean * $scale;
                                let $variance: f64 = variance(spread(re) + spread(im), re.3, ddof).get();
                                let result = $result;
                                cast(result)
                            }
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
        rescue = ShrunkVar;
        output = Real;
        empty = Real::NAN, Real::NAN;
        result = |_, variance, scale| variance * scale * scale;
    }

    /// The standard deviation, which is the square root of [`Var`]. It is finite even where only the
    /// variance overflows.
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
        rescue = ShrunkStd;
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
        rescue = ShrunkMeanVar;
        output = (Float, Real);
        empty = (Real::NAN, Real::NAN), (Complex::new(Real::NAN, Real::NAN), Real::NAN);
        result = |mean, variance, scale| (mean, variance * scale * scale);
    }
}

#[inline(always)]
fn cast<T: CastTo<U>, U>(result: T) -> U {
    result.cast_to()
}
