//! The steps `take` and `weights` of a call of slices, and how they reach the engine.

use half::{bf16, f16};

use super::arrays::{DType, DynView};
use super::built::BUILT;
use super::casts::convert;
use super::ops::Op;
use super::registry::{Registry, Tables};
use crate::Error;
use crate::input::integers::Integers;
use crate::op::{SkipNan, Sum};
use crate::slices::take::{LentWeights, TakesWeights, Taking, Weighing};

/// For each type of float, what its weights are cast to, and what a sum needs without `skip_nan` and with it.
pub(super) type Weighings = [(DType, DType, Option<[&'static Weighing; 2]>); 4];

macro_rules! weighings {
    ($($dtype:ident $type:ty: $lane:ident),*) => {
        [$((
            DType::$dtype,
            DType::$lane,
            if BUILT[DType::$dtype as usize] {
                Some([<Sum as TakesWeights<$type>>::WEIGHING, <SkipNan<Sum> as TakesWeights<$type>>::WEIGHING])
            } else {
                None
            },
        )),*]
    };
}

pub(super) const WEIGHINGS: &Weighings =
    &weighings!(F16 f16: F32, Bf16 bf16: F32, F32 f32: F32, F64 f64: F64);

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
            // A filter has no kernel of its own for taken rows.
            for &op in ops.iter().filter(|_| !skips_nan) {
                let Tables::Taken(table) = registry.find("take", op, [dtype; 2])?.tables else {
                    unreachable!("the registry is that of the step")
                };
                tables.push(table);
            }
            taking.ids = Some((ids, &tables));
        }
        if let Some((view, weighings)) = self.weights {
            let found = weighings.iter().find(|it| it.0 == dtype && ops == [Op::Sum]);
            let Some(&(_, lane, Some(weighing))) = found else {
                return Err(NO_WEIGHTS);
            };
            let weights = if view.dtype() == lane {
                view.lend()
            } else {
                converted.insert(convert(view, lane)?).lent()
            };
            taking.weights = Some(LentWeights {
                weights,
                cast: None,
                weighing: weighing[usize::from(skips_nan)],
            });
        }
        then((self.ids.is_some() || self.weights.is_some()).then_some(taking))
    }
}
