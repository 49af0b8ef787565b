//! The kernels that quantiles need for one type of element and of result.

use std::marker::PhantomData;

use super::arrangement::TypedKernels;
use super::job::Job;
use super::worker::run_job;
use crate::array::{Convert, RealElement};
use crate::engine::output::memory::OutputMemory;
use crate::engine::output::part::OutputPart;
use crate::engine::output::slots::ResultType;
use crate::select::kernel::encode::Encoder;
use crate::select::kernel::finish::Finisher;
use crate::select::ordered::{Ordered, Widening, with_ordered};
use crate::simd::Entry;

pub(crate) struct QuantileTable {
    pub(super) widening: Widening,
    pub(super) kernels: TypedKernels,
    pub(super) result: ResultType,
    /// [`run_job`], for the type of the keys.
    pub(super) run: fn(&Job<'_>, &OutputMemory<'_>, OutputPart),
}

impl QuantileTable {
    const fn new<V: Ordered, R: Convert, const INTERPOLATES: bool>(widening: Widening) -> Self {
        let kernels = TypedKernels {
            encode: Entry::new::<Encoder<V>>(),
            finish: Entry::new::<Finisher<V, R, INTERPOLATES>>(),
            key_bytes: V::SIZE,
            has_nan: V::FLOAT,
            flips: V::FLIPS,
        };
        Self { widening, kernels, result: ResultType::of::<R>(), run: run_job::<V::Key> }
    }
}

/// Each table is an associated constant, so a program compiles only those that it calls.
pub(crate) struct QuantileTableOf<T>(PhantomData<T>);

impl<T: RealElement> QuantileTableOf<T> {
    pub(crate) const INTERPOLATED: &'static QuantileTable =
        &with_ordered!(T, |V| QuantileTable::new::<V, T::Lane, true>(Widening::of::<T>()));
    pub(crate) const ELEMENTS: &'static QuantileTable =
        &with_ordered!(T, |V| QuantileTable::new::<V, T::SelectedAs, false>(Widening::of::<T>()));
}
