//! Comparisons of two elements. NaN is unequal to everything and in no order, and −0 equals +0.

lanefold_macros::reductions! {
    crate;
    list __for_each_comparison;

    /// `a == b`, which is false if either is NaN.
    ///
    /// ```
    /// use lanefold::{broadcast, op};
    ///
    /// assert_eq!(broadcast(op::Equal, &[1u8, 2], 2).run()?.as_slice(), [false, true]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub broadcast op Equal {
        types { bool | reals => { lane: Native, output: bool } }
        residuals = Compared;
        fn apply(a: V, b: V) -> Mask { a.equals(b) }

        also {
            types { complex => { lane: Real, output: bool } }
            fn apply(a: (V, V), b: (V, V)) -> Mask { a.0.equals(b.0) & a.1.equals(b.1) }
        }
    }

    /// `a != b`, which is true if either is NaN.
    ///
    /// ```
    /// use lanefold::{broadcast, op};
    ///
    /// assert_eq!(broadcast(op::NotEqual, &[f32::NAN, 2.0], 2.0).run()?.as_slice(), [true, false]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub broadcast op NotEqual {
        types { bool | reals => { lane: Native, output: bool } }
        residuals = Compared;
        fn apply(a: V, b: V) -> Mask { !a.equals(b) }

        also {
            types { complex => { lane: Real, output: bool } }
            fn apply(a: (V, V), b: (V, V)) -> Mask { !(a.0.equals(b.0) & a.1.equals(b.1)) }
        }
    }

    /// `a < b`, which is false if either is NaN.
    ///
    /// ```
    /// use lanefold::{broadcast, op};
    ///
    /// assert_eq!(broadcast(op::Less, &[-1i8, 5], &[3u8]).run()?.as_slice(), [true, false]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub broadcast op Less {
        types { bool | reals => { lane: Native, output: bool } }
        residuals = Compared;
        fn apply(a: V, b: V) -> Mask { a.lt(b) }
    }

    /// `a <= b`, which is false if either is NaN.
    ///
    /// ```
    /// use lanefold::{broadcast, op};
    ///
    /// assert_eq!(broadcast(op::LessEqual, 2, &[1u8, 2]).run()?.as_slice(), [false, true]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub broadcast op LessEqual {
        types { bool | reals => { lane: Native, output: bool } }
        residuals = Compared;
        fn apply(a: V, b: V) -> Mask { a.lt(b) | a.equals(b) }
    }

    /// `a > b`, which is false if either is NaN.
    ///
    /// ```
    /// use lanefold::{broadcast, op};
    ///
    /// assert_eq!(broadcast(op::Greater, &[1u8, 2], 1.5f32).run()?.as_slice(), [false, true]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub broadcast op Greater {
        types { bool | reals => { lane: Native, output: bool } }
        residuals = Compared;
        fn apply(a: V, b: V) -> Mask { a.gt(b) }
    }

    /// `a >= b`, which is false if either is NaN.
    ///
    /// ```
    /// use lanefold::{broadcast, op};
    ///
    /// assert_eq!(broadcast(op::GreaterEqual, &[f32::NAN, 2.0], 2.0).run()?.as_slice(), [false, true]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub broadcast op GreaterEqual {
        types { bool | reals => { lane: Native, output: bool } }
        residuals = Compared;
        fn apply(a: V, b: V) -> Mask { a.gt(b) | a.equals(b) }
    }
}
