//! What an accumulator holds and does, with its op and its element type erased.

use std::borrow::Cow;

use super::collector::OutOfMemory;
use super::partials::{Masking, Partials};
use super::pending::Pending;
#[cfg(feature = "serde")]
use super::stored::{StoredHeld, StoredOp, StoredReduction, StoredState, element_name, require};
use crate::Error;
use crate::array::{AxisSet, Element, Memory, Shape};
use crate::engine::call::Call;
use crate::engine::job::Reducing;
use crate::engine::options::Options;
use crate::engine::output::fields::MemberDestination;
use crate::engine::setup::{Setup, joint_rank};
use crate::engine::tuple::{Member, MemberList};
use crate::groups::setup::Grouping;
use crate::input::mask::LentMask;
use crate::input::source::{Lent, Source};

#[derive(Clone)]
pub(crate) struct Accumulation {
    /// Their tables take no mask.
    pub(crate) members: MemberList,
    /// An input of the element type, if small chunks may wait as copies. A user's op may panic, which must happen in
    /// the call that brought the chunk, so only built-in ops of one input allow that.
    waiting: Option<fn() -> Source<'static>>,
    axes: Option<Vec<isize>>,
    pub(crate) options: Options,
    /// From the first chunk on.
    held: Option<Held>,
}

#[derive(Clone)]
struct Held {
    /// That of the result.
    shape: Vec<usize>,
    /// Those of each member.
    partials: Vec<Partials>,
    /// The chunks that come after those.
    pending: Pending,
    /// A reduced axis of length 0 in the first chunk, if there was one.
    empty_axis: Option<usize>,
}

/// A chunk's mask, and each member's kernels for it.
pub(crate) type ChunkMask<'a> = (LentMask<'a>, &'a [Masking]);

/// Refuses results of another shape than those that are held.
fn check_chunk(new: &[usize], held: &[usize]) -> Result<(), Error> {
    if new == held {
        return Ok(());
    }
    Err(Error::ChunkShape { new: new.to_vec(), held: held.to_vec() })
}

impl Accumulation {
    pub(crate) fn new<T: Element + 'static>(members: MemberList, may_wait: bool) -> Self {
        let like: fn() -> Source<'static> = || Source::new::<T>(Memory::new(&[]));
        let waiting = may_wait.then_some(like);
        Self { members, waiting, axes: None, options: Options::new(), held: None }
    }

    pub(crate) fn set_axes(&mut self, axes: &[isize]) {
        self.axes = Some(axes.to_vec());
        self.held.iter_mut().for_each(|held| held.pending.expect_none());
    }

    /// Takes in a chunk of one input, and returns true, if it is small and like those before it.
    #[inline(always)]
    pub(crate) fn push<T: Element>(&mut self, chunk: &Lent<'_>) -> Result<bool, Error> {
        if self.held.as_ref().is_some_and(|held| held.pending.is_full()) {
            self.fold_pending()?;
        }
        let isa = self.options.isa;
        Ok(self.held.as_mut().is_some_and(|held| held.pending.push::<T>(chunk, isa)))
    }

    /// Takes in a chunk of any kind.
    #[inline(never)]
    pub(crate) fn update(
        &mut self,
        inputs: &[Lent<'_>],
        mask: Option<ChunkMask<'_>>,
    ) -> Result<(), Error> {
        let (mut setup, members) = self.masked_setup(inputs, mask);
        if let Some(axes) = &self.axes {
            setup.axes = AxisSet::new(axes, joint_rank(inputs));
        }
        let may_wait = self.waiting.is_some() && mask.is_none();
        setup.with_call(inputs, |call| {
            let (lead, mut count) = (&call.reducing.operands[0], 1);
            for (axis, &len) in lead.dims.shape().iter().enumerate() {
                count *= if call.axes.contains(axis) { len } else { 1 };
            }
            let shape = Vec::from_iter(setup.result_lengths(lead, call.axes));
            self.extend(&shape, count, call.empty_axis(), |held| {
                if lead.dims.shape().contains(&0) {
                    return Ok(());
                }
                held.take_masks(mask.map_or(&[], |it| it.1))?;
                Partials::update_all(&mut held.partials, &members, call, count)?;
                match may_wait {
                    true => held.pending.expect(lead, call.axes, held.load()),
                    false => held.pending.expect_none(),
                }
                Ok(())
            })
        })
    }

    /// Takes in a chunk by labels. The tables of `grouping` take a mask if there is one.
    pub(crate) fn update_groups(
        &mut self,
        input: &[Lent<'_>; 1],
        grouping: &Grouping<'_>,
        (mask, maskings): (Option<LentMask<'_>>, &[Masking]),
    ) -> Result<(), Error> {
        let (setup, members) = self.masked_setup(input, mask.map(|mask| (mask, maskings)));
        let held = self.held.as_ref().map(|it| Shape::from_slice(&it.shape));
        let check_shape =
            &|shape: &[usize]| held.as_ref().map_or(Ok(()), |it| check_chunk(shape, it));
        grouping.with_totals((&setup, &members, input), check_shape, &mut |shape, len, totals| {
            self.extend(shape, len.max(1), None, |held| {
                let Some(mut totals) = totals else { return Ok(()) };
                held.take_masks(maskings)?;
                held.pending.expect_none();
                Partials::update_groups(
                    &mut held.partials,
                    &members,
                    (len, setup.options.isa),
                    (&mut totals, mask.is_some()),
                )
            })
        })
    }

    /// The arguments for a chunk, and the members with the tables that take its mask.
    fn masked_setup<'m>(
        &self,
        inputs: &[Lent<'_>],
        mask: Option<ChunkMask<'m>>,
    ) -> (Setup<'m>, MemberList) {
        let (mut setup, mut members) = (self.setup(inputs), self.members.clone());
        if let Some((mask, maskings)) = mask {
            members.iter_mut().zip(maskings).for_each(|(it, masking)| it.table = masking.table);
            setup.set_mask_with(members[0].table, mask);
        }
        (setup, members)
    }

    fn setup(&self, inputs: &[Lent<'_>]) -> Setup<'static> {
        let Member { name, table, params } = self.members[0];
        let mut setup = Setup::of_table(name, table, params, inputs);
        setup.options = self.options;
        setup
    }

    /// Takes in all that `other` holds. It has the same ops.
    pub(crate) fn merge(&mut self, other: &Self) -> Result<(), Error> {
        let (other, isa) = (other.folded()?, self.options.isa);
        let Some(theirs) = &other.held else { return Ok(()) };
        self.extend(&theirs.shape, theirs.load(), theirs.empty_axis, |held| {
            let both = held.partials.iter().zip(&theirs.partials);
            held.partials =
                both.map(|(own, theirs)| own.joined(theirs, isa)).collect::<Result<_, _>>()?;
            held.pending.expect_none();
            Ok(())
        })
    }

    pub(crate) fn has_params_of(&self, other: &Self) -> bool {
        self.members.iter().map(|it| it.params).eq(other.members.iter().map(|it| it.params))
    }

    /// The same, with no chunk pending.
    fn folded(&self) -> Result<Cow<'_, Self>, Error> {
        let mut folded = Cow::Borrowed(self);
        if self.held.as_ref().is_some_and(|held| held.pending.rows() > 0) {
            folded.to_mut().fold_pending()?;
        }
        Ok(folded)
    }

    #[inline(never)]
    fn fold_pending(&mut self) -> Result<(), Error> {
        let (Some(held), Some(like)) = (&mut self.held, self.waiting) else { return Ok(()) };
        let (Options { isa, serial, .. }, Member { table, params, .. }) =
            (self.options, &self.members[0]);
        let rows = held.pending.rows();
        let outcome = held.pending.drain(like(), |copies| {
            let reducing = Reducing { table, params, isa, operands: &[copies], inputs: 1, lead: 0 };
            let call = &Call { reducing, axes: AxisSet::only(0), serial };
            Partials::update_all(&mut held.partials, &self.members, call, rows)
        });
        outcome.map_err(|OutOfMemory| held.out_of_memory())
    }

    /// Checks that results of `shape`, of `count` more elements each, fit what is held, and has `add`
    /// add them.
    fn extend(
        &mut self,
        shape: &[usize],
        count: usize,
        empty_axis: Option<usize>,
        add: impl FnOnce(&mut Held) -> Result<(), OutOfMemory>,
    ) -> Result<(), Error> {
        if let Some(held) = &self.held {
            check_chunk(shape, &held.shape)?;
            if held.load().checked_add(count).is_none() {
                return Err(Error::CountOverflow { new: count, held: held.load() });
            }
        }
        self.fold_pending()?;
        let mut fresh = None;
        let held = match &mut self.held {
            Some(held) => held,
            None => {
                let new = |it: &Member| Partials::new(it.table, it.params, shape.iter().product());
                let (partials, pending) =
                    (self.members.iter().map(new).collect(), Pending::default());
                fresh.insert(Held { shape: shape.to_vec(), partials, pending, empty_axis })
            }
        };
        add(held).map_err(|OutOfMemory| held.out_of_memory())?;
        held.empty_axis = held.empty_axis.filter(|_| empty_axis.is_some());
        self.held = self.held.take().or(fresh);
        Ok(())
    }

    /// Merges all that is held, and writes each member's results to a row-major output. Before the first chunk
    /// their shape is not known, and is that of one result.
    pub(crate) fn finish(&self, destination: &mut dyn MemberDestination) -> Result<(), Error> {
        let (setup, empty_axis) =
            (self.setup(&[]), self.held.as_ref().map_or(Some(0), |it| it.empty_axis));
        setup.check_members(&self.members, empty_axis, destination.has_if_empty())?;
        let mut merged = Vec::new();
        if let Some(held) = &self.folded()?.held
            && empty_axis.is_none()
            && !held.shape.contains(&0)
        {
            let each = held.partials.iter().map(|it| it.merged(self.options.isa));
            merged = each.collect::<Result<_, _>>().map_err(|OutOfMemory| held.out_of_memory())?;
        }
        let (mut merged, shape) = (merged.into_iter(), self.held.as_ref().map(|it| &it.shape[..]));
        destination.open(
            &Member::results(&self.members),
            shape.unwrap_or_default(),
            &mut |outputs, parts| {
                for ((member, output), part) in self.members.iter().zip(outputs).zip(parts) {
                    match merged.next() {
                        Some(merged) => merged.write(output, part),
                        None => member.setup(&setup).fill_empty(output, part),
                    }
                }
                setup.check_overflows(&self.members, outputs)
            },
        )
    }

    /// Ends an accumulator's `Debug`.
    pub(crate) fn debug(&self, fields: &mut std::fmt::DebugStruct<'_, '_>) -> std::fmt::Result {
        fields
            .field("axes", &self.axes)
            .field("shape", &self.held.as_ref().map(|held| &held.shape))
            .field("count", &self.held.as_ref().map_or(0, Held::count))
            .finish_non_exhaustive()
    }
}

/// The name of each member, and whether they are all built in.
#[cfg(feature = "serde")]
pub(crate) type Names<'a> = (&'a [&'static str], bool);

#[cfg(feature = "serde")]
impl Accumulation {
    fn reduction<T: Element>(&self, (names, is_built_in): Names<'_>) -> StoredReduction<'static> {
        let op = |(member, &name): (&Member, _)| StoredOp {
            name,
            skips_nan: member.table.flag_vacant.is_some(),
            params: member.params.0,
        };
        let ops = self.members.iter().zip(names).map(op).collect();
        StoredReduction { element: element_name::<T>(), is_built_in, ops }
    }

    pub(crate) fn to_bytes<T: Element>(&self, names: Names<'_>) -> Result<Vec<u8>, Error> {
        let held = self.held.as_ref().map(|held| StoredHeld {
            shape: held.shape.clone(),
            empty_axis: held.empty_axis,
            partials: held.partials.iter().map(Partials::stored).collect(),
            pending: held.pending.stored::<T>(),
        });
        let (axes, keep_dims) = (self.axes.clone(), self.options.keep_dims);
        StoredState { reduction: self.reduction::<T>(names), axes, keep_dims, held }.to_bytes()
    }

    /// Replaces its axes and all that it holds. `maskings` is called only for a state that needs them.
    pub(crate) fn restore<T: Element>(
        &mut self,
        state: StoredState<'_>,
        names: Names<'_>,
        maskings: &dyn Fn() -> Result<Vec<Masking>, Error>,
    ) -> Result<(), Error> {
        state.reduction.check(&self.reduction::<T>(names))?;
        let mut held = None;
        if let Some(stored) = &state.held {
            let held = held.insert(self.restored_totals(stored, maskings)?);
            if let Some(pending) = &stored.pending {
                require(self.waiting.is_some() && held.load() > 0, "no chunks can wait here")?;
                held.pending =
                    Pending::restored::<T>(pending, held.shape.iter().product(), held.load())?;
            }
        }
        (self.held, self.axes, self.options.keep_dims) = (held, state.axes, state.keep_dims);
        Ok(())
    }

    fn restored_totals(
        &self,
        StoredHeld { shape, empty_axis, partials, .. }: &StoredHeld<'_>,
        maskings: &dyn Fn() -> Result<Vec<Masking>, Error>,
    ) -> Result<Held, Error> {
        let results = crate::array::checked_size(shape)?;
        let has_totals = results > 0 && empty_axis.is_none();
        let is_consistent = partials.len() == self.members.len()
            && partials.iter().all(|it| it.subtrees == partials[0].subtrees)
            && partials[0].subtrees.is_empty() != has_totals;
        require(is_consistent, "their partial results do not fit their ops and their shape")?;

        let maskings =
            if partials.iter().any(|it| it.has_tallies) { maskings()? } else { Vec::new() };
        let each =
            partials.iter().zip(&self.members).enumerate().map(|(number, (stored, member))| {
                Partials::restored(
                    stored,
                    (member, stored.has_tallies.then(|| maskings[number])),
                    results,
                )
            });
        let partials = each.collect::<Result<_, _>>()?;
        Ok(Held {
            shape: shape.clone(),
            partials,
            pending: Pending::default(),
            empty_axis: *empty_axis,
        })
    }
}

impl Held {
    /// Gives the totals of each member tallies, if it has a masking.
    fn take_masks(&mut self, maskings: &[Masking]) -> Result<(), OutOfMemory> {
        self.partials
            .iter_mut()
            .zip(maskings)
            .try_for_each(|(partials, masking)| partials.take_masks(*masking))
    }

    /// The elements in each result so far.
    fn count(&self) -> usize {
        self.partials[0].count() + self.pending.rows()
    }

    fn load(&self) -> usize {
        self.partials[0].load() + self.pending.rows()
    }

    fn out_of_memory(&self) -> Error {
        let element_bytes = self.partials.iter().map(Partials::total_bytes).sum();
        Error::Allocation { shape: self.shape.clone(), element_bytes }
    }
}
