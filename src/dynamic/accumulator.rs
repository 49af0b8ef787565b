//! Reductions of data that comes in chunks.

use std::fmt;
use std::marker::PhantomData;

use super::arrays::{DType, DynArray, DynView, Variant, WithType};
use super::call::example;
use super::casts::{AnyConverted, convert};
use super::catalog::{AllKernels, Catalog};
use super::family::{Reduce, ReducePair};
use super::members::{deliver_members, find_entries, group_tables, members};
use super::ops::Op;
use super::options::Options;
use super::registry::{Entry, Registries, Registry, Tables};
use super::results::{Delivery, IfEmpty, check_type};
use super::steps::Accumulates;
use crate::engine::tuple::MemberList;
use crate::groups::setup::Grouping;
use crate::input::mask::LentMask;
use crate::input::source::Lent;
use crate::reduce::accumulation::Accumulation;
use crate::reduce::partials::Masking;
#[cfg(feature = "serde")]
use crate::reduce::{accumulation::Names, stored::StoredState};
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
pub struct Accumulator<F, C = AllKernels> {
    ops: Vec<Op>,
    dtype: DType,
    entries: Vec<&'static Entry>,
    /// If NaN is left out, the registry for chunks that have a mask.
    skipping: Option<&'static Registry>,
    state: Accumulation,
    /// It is a pointer, so that only a program that converts chunks compiles the casts.
    convert: Option<Convert>,
    cast: Option<DType>,
    if_empty: Option<IfEmpty>,
    family: PhantomData<fn(F, C)>,
}

type Conversion<'c> = Box<dyn AnyConverted + 'c>;
type Convert = for<'c> fn(&'c DynView<'_>, DType) -> Result<Conversion<'c>, Error>;

/// A chunk, as elements of the accumulator's type.
struct Chunk<'c>(&'c DynView<'c>, Option<Conversion<'c>>);

impl Chunk<'_> {
    fn lent(&self) -> Lent<'_> {
        self.1.as_ref().map_or(self.0.lend(), |it| it.lent())
    }
}

impl<F: Accumulates<C>, C> Accumulator<F, C> {
    /// An accumulator for chunks of `dtype`, with no elements yet.
    ///
    #[doc = example!("let dots = Accumulator::<family::ReducePair>::new(&[Op::Dot], x.dtype(), &Options::new())?;")]
    pub fn new(ops: &[Op], dtype: DType, options: &Options<C>) -> Result<Self, Error> {
        Self::with_registries((F::PLAIN, None), ops, dtype, options)
    }

    /// The same, but it leaves out NaN, as [`Call::skip_nan`](super::Call::skip_nan) does.
    ///
    #[doc = example!("let means = Accumulator::<family::Reduce>::skipping_nan(&[Op::Mean], x.dtype(), &Options::new())?;")]
    pub fn skipping_nan(ops: &[Op], dtype: DType, options: &Options<C>) -> Result<Self, Error> {
        Self::with_registries((F::SKIPPING[0], Some(F::SKIPPING[1])), ops, dtype, options)
    }

    fn with_registries(
        (registry, skipping): (&Registry, Option<&'static Registry>),
        ops: &[Op],
        dtype: DType,
        options: &Options<C>,
    ) -> Result<Self, Error> {
        let entries = find_entries(registry, F::CALL, ops, [dtype; 2])?;
        let mut state = dtype.with(Starting(members(ops, &entries)?, F::CALL.1 > 1));
        state.options = options.steps.for_engine();
        options.steps.axes.iter().for_each(|axes| state.set_axes(axes));
        Ok(Self {
            ops: ops.to_vec(),
            dtype,
            entries,
            skipping,
            state,
            convert: None,
            cast: None,
            if_empty: None,
            family: PhantomData,
        })
    }

    /// Takes chunks of other types too, and casts their elements as [`Call::converted`](super::Call::converted) does.
    ///
    #[doc = example!("Accumulator::<family::Reduce>::new(&[Op::Sum], DType::F64, &Options::new())?.converting().update(&x)?;")]
    #[must_use]
    pub fn converting(self) -> Self {
        Self { convert: Some(convert), ..self }
    }

    /// As [`Call::cast`](super::Call::cast).
    ///
    #[doc = example!("let halves = Accumulator::<family::Reduce>::new(&[Op::Sum], x.dtype(), &Options::new())?.cast(DType::F16);")]
    #[must_use]
    pub fn cast(self, dtype: DType) -> Self {
        Self { cast: Some(dtype), ..self }
    }

    /// As [`Call::if_empty`](super::Call::if_empty).
    ///
    #[doc = example!(
        "let zero = DynView::from(lanefold::View::new(&[0.0f32], &[])?);",
        "let highest = Accumulator::<family::Reduce>::new(&[Op::Max], x.dtype(), &Options::new())?.if_empty(&zero);"
    )]
    #[must_use]
    pub fn if_empty(self, value: &DynView<'_>) -> Self {
        Self { if_empty: Some(IfEmpty::new(value)), ..self }
    }

    fn read<'c>(&self, chunk: &'c DynView<'_>) -> Result<Chunk<'c>, Error> {
        match self.convert.filter(|_| chunk.dtype() != self.dtype) {
            Some(convert) => Ok(Chunk(chunk, Some(convert(chunk, self.dtype)?))),
            None => check_type(self.dtype, chunk.dtype()).map(|()| Chunk(chunk, None)),
        }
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
        check_type(self.dtype, other.dtype)?;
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
        let dtypes = self.entries.iter().map(|entry| (entry.dtypes)(self.cast));
        let dtypes = dtypes.collect::<Result<Vec<_>, _>>()?.concat();
        let Some(if_empty) = self.if_empty else {
            return deliver_members(&self.entries, self.cast, &mut [], &mut |to| {
                self.state.finish(to)
            });
        };
        if_empty.check(&dtypes)?;
        let (mut arrays, result) = (Vec::new(), self.state.members[0].table.result);
        let delivery =
            Delivery { if_empty: Some(if_empty), ..Delivery::new(self.cast, &mut [], &mut arrays) };
        (self.entries[0].deliver)(delivery, &mut |to| self.state.finish(&mut (to, result)))?;
        Ok(arrays)
    }
}

#[cfg(feature = "serde")]
impl<F: Accumulates<C>, C> Accumulator<F, C> {
    /// As [`Accumulator::to_bytes`](crate::Accumulator::to_bytes). Each kind of accumulator reads the other's bytes.
    ///
    #[doc = example!("let bytes = Accumulator::<family::Reduce>::new(&[Op::Sum], x.dtype(), &Options::new())?.to_bytes()?;")]
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        self.dtype.with(Writing(&self.state, (&self.names(), true)))
    }

    /// As [`Accumulator::restore`](crate::Accumulator::restore).
    ///
    #[doc = example!(
        "let sum = Accumulator::<family::Reduce>::new(&[Op::Sum], x.dtype(), &Options::new())?;",
        "let copy = sum.clone().restore(&sum.to_bytes()?)?;"
    )]
    pub fn restore(self, bytes: &[u8]) -> Result<Self, Error> {
        let (stored, names) = (StoredState::from_bytes(bytes)?, (&self.names()[..], true));
        let state =
            self.dtype.with(Restoring(self.state.clone(), stored, names, &|| self.maskings()))?;
        Ok(Self { state, ..self })
    }

    fn names(&self) -> Vec<&'static str> {
        self.ops.iter().map(|op| op.name()).collect()
    }
}

#[cfg(feature = "serde")]
struct Writing<'a>(&'a Accumulation, Names<'a>);

#[cfg(feature = "serde")]
impl WithType for Writing<'_> {
    type Outcome = Result<Vec<u8>, Error>;

    fn with<T: Variant>(self) -> Self::Outcome {
        self.0.to_bytes::<T>(self.1)
    }
}

#[cfg(feature = "serde")]
struct Restoring<'a>(
    Accumulation,
    StoredState<'a>,
    Names<'a>,
    &'a dyn Fn() -> Result<Vec<Masking>, Error>,
);

#[cfg(feature = "serde")]
impl WithType for Restoring<'_> {
    type Outcome = Result<Accumulation, Error>;

    fn with<T: Variant>(mut self) -> Self::Outcome {
        self.0.restore::<T>(self.1, self.2, self.3).map(|()| self.0)
    }
}

impl<C: Catalog> Accumulator<Reduce, C> {
    /// As [`Accumulator::update`](crate::Accumulator::update).
    ///
    #[doc = example!("Accumulator::<family::Reduce>::new(&[Op::Sum], x.dtype(), &Options::new())?.update(&x)?;")]
    pub fn update(&mut self, chunk: &DynView<'_>) -> Result<(), Error> {
        let chunk = self.read(chunk)?;
        let chunk = chunk.lent();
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
        self.take_masked(&[self.read(chunk)?.lent()], mask.lend_mask())
    }

    /// As [`Accumulator::update_groups`](crate::Accumulator::update_groups). It also compiles the kernels for groups.
    ///
    #[doc = example!(
        "let mut sums = Accumulator::<family::Reduce>::new(&[Op::Sum], x.dtype(), &Options::new())?;",
        "sums.update_groups(&x, 0, lanefold::Groups::labels(&[1, 0], 2))?;"
    )]
    pub fn update_groups(
        &mut self,
        chunk: &DynView<'_>,
        axis: isize,
        groups: Groups<'_>,
    ) -> Result<(), Error> {
        self.take_groups(
            [Registries::<C>::GROUPS, Registries::<C>::SKIPPING_GROUPS],
            chunk,
            (axis, groups),
            None,
        )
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
        let registries = [Registries::<C>::MASKED_GROUPS, Registries::<C>::MASKED_SKIPPING_GROUPS];
        self.take_groups(registries, chunk, (axis, groups), Some(mask.lend_mask()))
    }

    /// `registries` are those without `skip_nan` and with it.
    fn take_groups(
        &mut self,
        registries: [&Registry; 2],
        chunk: &DynView<'_>,
        (axis, groups): (isize, Groups<'_>),
        mask: Option<LentMask<'_>>,
    ) -> Result<(), Error> {
        let (chunk, registry) =
            (self.read(chunk)?, registries[usize::from(self.skipping.is_some())]);
        let tables = &group_tables(&find_entries(
            registry,
            <Reduce as Accumulates<C>>::CALL,
            &self.ops,
            [self.dtype; 2],
        )?);
        self.state.update_groups(
            &[chunk.lent()],
            &Grouping { tables, axis, groups },
            (mask, &self.maskings()?),
        )
    }
}

impl<C: Catalog> Accumulator<ReducePair, C> {
    /// As [`Accumulator::update_pair`](crate::Accumulator::update_pair).
    ///
    #[doc = example!("Accumulator::new(&[Op::Dot], x.dtype(), &Options::new())?.update_pair(&x, &x)?;")]
    pub fn update_pair(&mut self, x: &DynView<'_>, y: &DynView<'_>) -> Result<(), Error> {
        self.state.update(&[self.read(x)?.lent(), self.read(y)?.lent()], None)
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
        self.take_masked(&[self.read(x)?.lent(), self.read(y)?.lent()], mask.lend_mask())
    }
}

/// The members, and whether they have one input.
struct Starting(MemberList, bool);

impl WithType for Starting {
    type Outcome = Accumulation;

    fn with<T: Variant>(self) -> Accumulation {
        Accumulation::new::<T>(self.0, self.1)
    }
}

struct Pushing<'a>(&'a mut Accumulation, &'a Lent<'a>);

impl WithType for Pushing<'_> {
    type Outcome = Result<bool, Error>;

    fn with<T: Variant>(self) -> Self::Outcome {
        self.0.push::<T>(self.1)
    }
}

impl<F, C> Clone for Accumulator<F, C> {
    fn clone(&self) -> Self {
        Self {
            ops: self.ops.clone(),
            entries: self.entries.clone(),
            state: self.state.clone(),
            ..*self
        }
    }
}

impl<F, C> fmt::Debug for Accumulator<F, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.state.debug(
            f.debug_struct("Accumulator").field("ops", &self.ops).field("dtype", &self.dtype),
        )
    }
}
