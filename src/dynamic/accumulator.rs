//! Reductions of data that comes in chunks.

use std::fmt;
use std::marker::PhantomData;

use super::arrays::{DType, DynArray, DynView, Variant, WithType};
use super::call::example;
use super::family::{Accumulates, Reduce, ReducePair};
use super::members::{deliver_members, find_entries, group_tables, members};
use super::ops::Op;
use super::options::Options;
use super::registry::{self, Entry, Registry, Tables};
use crate::engine::tuple::MemberList;
use crate::groups::setup::Grouping;
use crate::input::mask::LentMask;
use crate::input::source::Lent;
use crate::reduce::accumulation::Accumulation;
use crate::reduce::partials::Masking;
use crate::{Error, Groups, MaskInput};

/// As [`Accumulator`](crate::Accumulator), with the same bits, for the ops of [family](super::family) `F`: up to six of one
/// input, or one pair op. It compiles the kernels that the calls of that family do.
///
#[doc = example!(
    "let ops = [Op::Count, Op::MinMax];",
    "let mut columns = Accumulator::<family::Reduce>::new(&ops, DType::F32, &Options::new().axes(&[0]))?;",
    "columns.update(&x)?;",
    "assert_eq!(columns.finish()?.len(), 3);"
)]
pub struct Accumulator<F> {
    ops: Vec<Op>,
    dtype: DType,
    entries: Vec<&'static Entry>,
    /// If NaN is left out, the registry for chunks that have a mask.
    skipping: Option<&'static Registry>,
    state: Accumulation,
    family: PhantomData<F>,
}

impl<F: Accumulates> Accumulator<F> {
    /// An accumulator for chunks of `dtype`, with no elements yet.
    ///
    #[doc = example!("let dots = Accumulator::<family::ReducePair>::new(&[Op::Dot], x.dtype(), &Options::new())?;")]
    pub fn new(ops: &[Op], dtype: DType, options: &Options) -> Result<Self, Error> {
        Self::with_registries((F::PLAIN, None), ops, dtype, options)
    }

    /// The same, but it leaves out NaN, as [`Call::skip_nan`](super::Call::skip_nan) does.
    ///
    #[doc = example!("let means = Accumulator::<family::Reduce>::skipping_nan(&[Op::Mean], x.dtype(), &Options::new())?;")]
    pub fn skipping_nan(ops: &[Op], dtype: DType, options: &Options) -> Result<Self, Error> {
        Self::with_registries((F::SKIPPING[0], Some(F::SKIPPING[1])), ops, dtype, options)
    }

    fn with_registries(
        (registry, skipping): (&Registry, Option<&'static Registry>),
        ops: &[Op],
        dtype: DType,
        options: &Options,
    ) -> Result<Self, Error> {
        let entries = find_entries(registry, F::CALL, ops, [dtype; 2])?;
        let mut state = dtype.with(Starting(members(ops, &entries)?));
        state.options = options.for_engine();
        options.axes.iter().for_each(|axes| state.set_axes(axes));
        Ok(Self { ops: ops.to_vec(), dtype, entries, skipping, state, family: PhantomData })
    }

    fn check(&self, dtype: DType) -> Result<(), Error> {
        match dtype == self.dtype {
            true => Ok(()),
            false => Err(Error::TypeMismatch {
                expected: self.dtype.name().into(),
                found: dtype.name().into(),
            }),
        }
    }

    fn lend<'c>(&self, chunk: &'c DynView<'_>) -> Result<Lent<'c>, Error> {
        self.check(chunk.dtype()).map(|()| chunk.lend())
    }

    fn take_masked(&mut self, inputs: &[Lent<'_>], mask: LentMask<'_>) -> Result<(), Error> {
        self.state.update(inputs, Some((mask, &self.maskings()?)))
    }

    fn maskings(&self) -> Result<Vec<Masking>, Error> {
        let registry = self.skipping.unwrap_or(F::MASKED);
        let entries = find_entries(registry, F::CALL, &self.ops, [self.dtype; 2])?;
        Ok(Vec::from_iter(entries.iter().map(|entry| match entry.tables {
            Tables::Axes(_, Some(masking)) => masking,
            _ => unreachable!("the registry takes masks"),
        })))
    }

    /// Takes in all that `other` holds, as if its chunks came after those so far. It must have the same ops and type.
    ///
    #[doc = example!(
        "let mut sum = Accumulator::<family::Reduce>::new(&[Op::Sum], x.dtype(), &Options::new())?;",
        "sum.merge(&sum.clone())?;"
    )]
    pub fn merge(&mut self, other: &Self) -> Result<(), Error> {
        self.check(other.dtype)?;
        if self.ops != other.ops || self.skipping.is_some() != other.skipping.is_some() {
            let [op, other] = [self, other].map(|it| match it.skipping {
                Some(_) => format!("SkipNan({:?})", it.ops),
                None => format!("{:?}", it.ops),
            });
            return Err(Error::DifferentOps { op, other });
        }
        self.state.merge(&other.state)
    }

    /// The results so far: the arrays of each op in turn. More chunks may follow.
    ///
    #[doc = example!("let zero = Accumulator::<family::Reduce>::new(&[Op::Sum], x.dtype(), &Options::new())?.finish()?;")]
    pub fn finish(&self) -> Result<Vec<DynArray>, Error> {
        deliver_members(&self.entries, None, &mut [], &mut |to| self.state.finish(to))
    }
}

impl Accumulator<Reduce> {
    /// As [`Accumulator::update`](crate::Accumulator::update).
    ///
    #[doc = example!("Accumulator::<family::Reduce>::new(&[Op::Sum], x.dtype(), &Options::new())?.update(&x)?;")]
    pub fn update(&mut self, chunk: &DynView<'_>) -> Result<(), Error> {
        let chunk = self.lend(chunk)?;
        match self.dtype.with(Pushing(&mut self.state, &chunk))? {
            true => Ok(()),
            false => self.state.update(&[chunk], None),
        }
    }

    /// As [`Accumulator::update_masked`](crate::Accumulator::update_masked).
    ///
    #[doc = example!(
        "let mut sum = Accumulator::<family::Reduce>::new(&[Op::Sum], x.dtype(), &Options::new())?;",
        "sum.update_masked(&x, &[true, false])?;"
    )]
    pub fn update_masked<'a>(
        &mut self,
        chunk: &DynView<'_>,
        mask: impl MaskInput<'a>,
    ) -> Result<(), Error> {
        self.take_masked(&[self.lend(chunk)?], mask.lend_mask())
    }

    /// As [`Accumulator::update_groups`](crate::Accumulator::update_groups). It also compiles the kernels for groups.
    ///
    #[doc = example!(
        "let mut sums = Accumulator::<family::Reduce>::new(&[Op::Sum], x.dtype(), &Options::new())?;",
        "sums.update_groups(&x, 0, lanefold::Groups::labels(&[1, 0], 2))?;"
    )]
    #[inline]
    pub fn update_groups(
        &mut self,
        chunk: &DynView<'_>,
        axis: isize,
        groups: Groups<'_>,
    ) -> Result<(), Error> {
        self.take_groups([registry::GROUPS, registry::SKIPPING_GROUPS], chunk, (axis, groups), None)
    }

    /// As [`Accumulator::update_groups_masked`](crate::Accumulator::update_groups_masked).
    ///
    #[doc = example!(
        "let mut sums = Accumulator::<family::Reduce>::new(&[Op::Sum], x.dtype(), &Options::new())?;",
        "sums.update_groups_masked(&x, 0, lanefold::Groups::labels(&[1, 0], 2), &[true, false])?;"
    )]
    pub fn update_groups_masked<'a>(
        &mut self,
        chunk: &DynView<'_>,
        axis: isize,
        groups: Groups<'_>,
        mask: impl MaskInput<'a>,
    ) -> Result<(), Error> {
        let registries = [registry::MASKED_GROUPS, registry::MASKED_SKIPPING_GROUPS];
        self.take_groups(registries, chunk, (axis, groups), Some(mask.lend_mask()))
    }

    /// `registries` are those without `skip_nan` and with it.
    #[inline]
    fn take_groups(
        &mut self,
        registries: [&Registry; 2],
        chunk: &DynView<'_>,
        (axis, groups): (isize, Groups<'_>),
        mask: Option<LentMask<'_>>,
    ) -> Result<(), Error> {
        let (chunk, registry) =
            (self.lend(chunk)?, registries[usize::from(self.skipping.is_some())]);
        let tables =
            &group_tables(&find_entries(registry, Reduce::CALL, &self.ops, [self.dtype; 2])?);
        self.state.update_groups(
            &[chunk],
            &Grouping { tables, axis, groups },
            (mask, &self.maskings()?),
        )
    }
}

impl Accumulator<ReducePair> {
    /// As [`Accumulator::update_pair`](crate::Accumulator::update_pair).
    ///
    #[doc = example!("Accumulator::new(&[Op::Dot], x.dtype(), &Options::new())?.update_pair(&x, &x)?;")]
    pub fn update_pair(&mut self, x: &DynView<'_>, y: &DynView<'_>) -> Result<(), Error> {
        self.state.update(&[self.lend(x)?, self.lend(y)?], None)
    }

    /// As [`Accumulator::update_pair_masked`](crate::Accumulator::update_pair_masked).
    ///
    #[doc = example!("Accumulator::new(&[Op::Dot], x.dtype(), &Options::new())?.update_pair_masked(&x, &x, &[true, false])?;")]
    pub fn update_pair_masked<'a>(
        &mut self,
        x: &DynView<'_>,
        y: &DynView<'_>,
        mask: impl MaskInput<'a>,
    ) -> Result<(), Error> {
        self.take_masked(&[self.lend(x)?, self.lend(y)?], mask.lend_mask())
    }
}

struct Starting(MemberList);

impl WithType for Starting {
    type Outcome = Accumulation;

    fn with<T: Variant>(self) -> Accumulation {
        Accumulation::new::<T>(self.0, true)
    }
}

struct Pushing<'a>(&'a mut Accumulation, &'a Lent<'a>);

impl WithType for Pushing<'_> {
    type Outcome = Result<bool, Error>;

    fn with<T: Variant>(self) -> Self::Outcome {
        self.0.push::<T>(self.1)
    }
}

impl<F> Clone for Accumulator<F> {
    fn clone(&self) -> Self {
        Self {
            ops: self.ops.clone(),
            entries: self.entries.clone(),
            state: self.state.clone(),
            ..*self
        }
    }
}

impl<F> fmt::Debug for Accumulator<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.state.debug(
            f.debug_struct("Accumulator").field("ops", &self.ops).field("dtype", &self.dtype),
        )
    }
}
