//! The steps `take` and `weights` of a call of slices, and how they reach the engine.

use std::marker::PhantomData;

use half::{bf16, f16};

use super::arrays::{DType, DynView};
use super::casts::convert;
use super::catalog::{Catalog, Family, Filter, dtypes_listed};
use super::family::ReduceSlices;
use super::ops::Op;
use super::registry::{Registry, Tables};
use crate::Error;
use crate::input::integers::Integers;
use crate::op::{SkipNan, Sum};
use crate::slices::take::{LentWeights, TakesWeights, Taking, Weighing};

/// For each type of float, what its weights are cast to, and what a sum needs without `skip_nan` and with it.
pub(super) type Weighings = [(DType, DType, [Option<&'static Weighing>; 2]); 4];

/// They come with a catalog's sums of slices.
pub(super) struct WeighingsOf<C>(PhantomData<C>);

macro_rules! weighings {
    ($($dtype:ident $type:ty: $lane:ident),*) => {
        [$((
            DType::$dtype,
            DType::$lane,
            [
                Self::if_listed(DType::$dtype, Filter::None, <Sum as TakesWeights<$type>>::WEIGHING),
                Self::if_listed(DType::$dtype, Filter::SkipNan, <SkipNan<Sum> as TakesWeights<$type>>::WEIGHING),
            ],
        )),*]
    };
}

impl<C: Catalog> WeighingsOf<C> {
    pub(super) const ALL: &Weighings =
        &weighings!(F16 f16: F32, Bf16 bf16: F32, F32 f32: F32, F64 f64: F64);

    const fn if_listed(dtype: DType, filter: Filter, weighing: &Weighing) -> Option<&Weighing> {
        let listed =
            dtypes_listed(C::KERNELS, ReduceSlices::BIT, Op::Sum.number() as usize, filter);
        if listed.has(dtype) { Some(weighing) } else { None }
    }
}

/// The arguments of both steps. Each comes with its kernels, so that a program compiles only those whose steps it calls.
#[derive(Default)]
pub(super) struct TakeSteps<'a> {
    pub(super) ids: Option<(Integers<'a>, &'static Registry)>,
    pub(super) weights: Option<(&'a DynView<'a>, &'static Weighings)>,
}

const NO_WEIGHTS: Error =
    Error::UnsupportedStep { call: "any op but a Sum of real floats", step: "weights" };

impl TakeSteps<'_> {
    pub(super) fn refuse_weights(&self) -> Result<(), Error> {
        self.weights.map_or(Ok(()), |_| Err(NO_WEIGHTS))
    }

    /// Runs `then` with the steps as the engine takes them, for these ops on elements of `dtype`.
    pub(super) fn with_taking(
        &self,
        (ops, dtype, skips_nan): (&[Op], DType, bool),
        then: impl FnOnce(Option<Taking<'_>>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (mut taking, mut tables, converted) = (Taking::new(), Vec::new(), &mut None);
        if let Some((ids, registry)) = self.ids {
            // A filter has no kernel of its own for taken rows, and a catalog may have only a filter's kernels.
            let table = |&op| match registry.find("take", op, [dtype; 2]).ok()?.tables {
                Tables::Taken(table) if !skips_nan => Some(table),
                _ => None,
            };
            tables.extend(ops.iter().map(table).collect::<Option<Vec<_>>>().unwrap_or_default());
            taking.ids = Some((ids, &tables));
        }
        if let Some((view, weighings)) = self.weights {
            let found = weighings.iter().find(|it| it.0 == dtype && ops == [Op::Sum]);
            let found =
                found.and_then(|&(_, lane, both)| Some((lane, both[usize::from(skips_nan)]?)));
            let Some((lane, weighing)) = found else {
                return Err(NO_WEIGHTS);
            };
            let weights = if view.dtype() == lane {
                view.lend()
            } else {
                converted.insert(convert(view, lane)?).lent()
            };
            taking.weights = Some(LentWeights { weights, cast: None, weighing });
        }
        then((self.ids.is_some() || self.weights.is_some()).then_some(taking))
    }
}
