//! The families of calls, as the type parameter of a [`Call`](super::Call). It decides which steps the call has.

use super::catalog::{Family, Sealed};

macro_rules! families {
    ($($bit:literal $name:ident $function:literal,)*) => {$(
        #[doc = concat!("The calls that `", $function, "` makes.")]
        ///
        /// ```
        #[doc = concat!("let kernels = lanefold::dynamic::Kernels::of::<lanefold::dynamic::family::", stringify!($name), ">();")]
        /// ```
        #[derive(Debug)]
        pub enum $name {}

        impl Sealed for $name {}

        impl Family for $name {
            const BIT: u16 = 1 << $bit;
        }
    )*};
}

families! {
    0 Reduce "Call::reduce",
    1 ReduceSlices "Call::reduce_slices",
    2 ReduceGroups "Call::reduce_groups",
    3 Scan "Call::scan",
    4 ReduceWindows "Call::reduce_windows",
    5 ReducePair "Call::reduce_pair",
    6 ReduceAllPairs "Call::reduce_all_pairs",
    7 Broadcast "Call::broadcast",
    8 Normalize "Call::normalize",
    9 Select "select",
}
