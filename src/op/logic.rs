//! Truth, counts and bits. An element is true if it is not 0, so NaN is true and −0 is false.

use super::Sum;

/// A result with no bit set.
trait Clear {
    const CLEAR: Self;
}

macro_rules! clear {
    ($($type:ty)*) => {$(
        impl Clear for $type {
            const CLEAR: Self = 0;
        }
    )*};
}

clear!(u8 u16 u32 u64 usize i8 i16 i32 i64);

impl Clear for bool {
    const CLEAR: Self = false;
}

lanefold_macros::reductions! {
    crate;
    list __for_each_logic;

    /// Whether any element is not 0, which is false for no elements. NaN is not 0.
    ///
    /// It stops early: along a row within about 32 KiB of the element that settles it, and down
    /// columns after the block of rows that settles all those folded together.
    ///
    /// ```
    /// use lanefold::{op, reduce};
    ///
    /// assert!(reduce(op::Any, &[0.0, f32::NAN]).scalar()?);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub op Any {
        /// The [`Any`](crate::op::Any) of a slice.
        ///
        /// ```
        /// assert!(lanefold::any(&[false, true]));
        /// ```
        pub fn any;

        types {
            bool | integers => { through: Bits<Unsigned>, lane: Unsigned, output: bool },
            complex => { through: Nonzero<u8>, lane: u8, output: bool },
        }
        fold = BitOr;
        empty = false;
        accumulates = true;

        fn finish(found: State) -> V { found }
        fn is_settled(found: State) -> bool { found.get() != 0 }

        also {
            types { floats => { lane: Float, total: u64, output: bool } }
            fold = CountNonzero;

            fn is_settled(found: State) -> bool { found.get() != 0 }
        }
    }

    /// Whether no element is 0, which is true for no elements. NaN is not 0.
    ///
    /// It stops early: along a row within about 32 KiB of the element that settles it, and down
    /// columns after the block of rows that settles all those folded together.
    ///
    /// ```
    /// use lanefold::{op, reduce};
    ///
    /// assert!(!reduce(op::All, &[1.0, -0.0]).scalar()?);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub op All {
        /// The [`All`](crate::op::All) of a slice.
        ///
        /// ```
        /// assert!(lanefold::all(&[1, 2]));
        /// ```
        pub fn all;

        types {
            bool => { lane: u8, output: bool },
            integers | complex => { through: Nonzero<u8>, lane: u8, output: bool },
        }
        fold = BitAnd;
        empty = true;
        accumulates = true;

        fn finish(holds: State) -> V { holds }
        fn is_settled(holds: State) -> bool { holds.get() == 0 }

        also {
            types { floats => { lane: Float, total: u64, output: bool } }
            fold = CountNonzero;

            fn finish(nonzero: State, count: V) -> Mask { nonzero.equals(count) }
            fn is_settled(nonzero: State, count: Lane) -> bool { nonzero.get() < count }
        }
    }

    /// How many elements there are, once a mask and `SkipNan` have left some out.
    ///
    /// ```
    /// use lanefold::{op, reduce};
    ///
    /// assert_eq!(reduce(op::SkipNan(op::Count), &[0.5, 0.0, f32::NAN]).scalar()?, 2);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub op Count {
        /// The [`Count`](crate::op::Count) of a slice, which is its length.
        ///
        /// ```
        /// assert_eq!(lanefold::count(&[0.5f32, 0.0]), 2);
        /// ```
        pub fn count;

        // A block is too short for a count in a float to round, or for one in 16 bits to wrap.
        types {
            bool | u8 | i8 => { through: Bits<u8>, lane: u16, total: u64, output: u64 },
            integers => { through: Bits<Unsigned>, lane: Unsigned, total: u64, output: u64 },
            floats => { lane: Float, total: u64, output: u64 },
            complex => { through: Nonzero<u8>, lane: u16, total: u64, output: u64 },
        }
        state = V;
        empty = 0;

        fn identity() -> State { V::zero() }
        fn step(count: State, _x: V) -> State { count + 1 }
        fn merge(a: State, b: State) -> State { a + b }
        fn finish(count: State) -> V { count }
    }

    /// How many elements are not 0. NaN is not 0.
    ///
    /// ```
    /// use lanefold::{op, reduce};
    ///
    /// assert_eq!(reduce(op::CountNonzero, &[0.5, -0.0, f64::NAN]).scalar()?, 2);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub op CountNonzero {
        /// The [`CountNonzero`](crate::op::CountNonzero) of a slice.
        ///
        /// ```
        /// assert_eq!(lanefold::count_nonzero(&[0, 7, -1]), 2);
        /// ```
        pub fn count_nonzero;

        // A block is too short for a count in a float to round.
        types { floats => { lane: Float, total: u64, output: u64 } }
        state = V;
        empty = 0;

        fn identity() -> State { V::zero() }
        fn step(count: State, x: V) -> State { count + V::one().replace(x.equals(V::zero()), V::zero()) }
        fn merge(a: State, b: State) -> State { a + b }
        fn finish(count: State) -> V { count }

        also {
            types {
                bool => { lane: u16, row_lane: u32, total: u64, output: u64 },
                integers | complex => {
                    through: Nonzero<u8>, lane: u16, row_lane: u32, total: u64, output: u64,
                },
            }
            fold = Sum;
        }
    }

    /// The bits that every element has, which is all of them for no elements.
    ///
    /// ```
    /// use lanefold::{op, reduce};
    ///
    /// assert_eq!(reduce(op::BitAnd, &[0b110u8, 0b011]).scalar()?, 0b010);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub op BitAnd {
        /// The [`BitAnd`](crate::op::BitAnd) of a slice.
        ///
        /// ```
        /// assert_eq!(lanefold::bit_and(&[6u8, 3]), 2u8);
        /// ```
        pub fn bit_and;

        types { bool | integers => { through: Bits<Unsigned>, lane: Unsigned, output: Element } }
        state = V;
        empty = !Output::CLEAR;
        idempotent = true;
        accumulates = true;

        fn identity() -> State { !V::zero() }
        fn step(bits: State, x: V) -> State { bits & x }
        fn merge(a: State, b: State) -> State { a & b }
        fn finish(bits: State) -> V { bits }
    }

    /// The bits that any element has, which is none for no elements.
    ///
    /// ```
    /// use lanefold::{op, reduce};
    ///
    /// assert_eq!(reduce(op::BitOr, &[0b110u8, 0b011]).scalar()?, 0b111);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub op BitOr {
        /// The [`BitOr`](crate::op::BitOr) of a slice.
        ///
        /// ```
        /// assert_eq!(lanefold::bit_or(&[6u8, 3]), 7u8);
        /// ```
        pub fn bit_or;

        types { bool | integers => { through: Bits<Unsigned>, lane: Unsigned, output: Element } }
        state = V;
        empty = Output::CLEAR;
        idempotent = true;
        accumulates = true;

        fn identity() -> State { V::zero() }
        fn step(bits: State, x: V) -> State { bits | x }
        fn merge(a: State, b: State) -> State { a | b }
        fn finish(bits: State) -> V { bits }
    }

    /// The bits that an odd number of elements have, which is none for no elements.
    ///
    /// ```
    /// use lanefold::{op, reduce};
    ///
    /// assert_eq!(reduce(op::BitXor, &[0b110u8, 0b011]).scalar()?, 0b101);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub op BitXor {
        /// The [`BitXor`](crate::op::BitXor) of a slice.
        ///
        /// ```
        /// assert_eq!(lanefold::bit_xor(&[6u8, 3]), 5u8);
        /// ```
        pub fn bit_xor;

        types { bool | integers => { through: Bits<Unsigned>, lane: Unsigned, output: Element } }
        state = V;
        empty = Output::CLEAR;
        accumulates = true;

        fn identity() -> State { V::zero() }
        fn step(bits: State, x: V) -> State { bits ^ x }
        fn merge(a: State, b: State) -> State { a ^ b }
        fn finish(bits: State) -> V { bits }
    }
}
