//! Several ops in one read. Each has arrays of its own, where a typed tuple has fields.

use super::arrays::{DType, DynArray, DynViewMut};
use super::ops::Op;
use super::registry::{Entry, Registry, Tables};
use super::results::Delivery;
use crate::Error;
use crate::engine::output::destination::Destination;
use crate::engine::output::fields::{MemberDestination, MemberParts, WriteMembers};
use crate::engine::output::slots::ResultType;
use crate::engine::tuple::{Member, MemberList};
use crate::groups::table::GroupTable;

/// The entry of each of up to `most` folds.
pub(super) fn find_entries(
    registry: &Registry,
    (call, most): (&'static str, usize),
    ops: &[Op],
    dtypes: [DType; 2],
) -> Result<Vec<&'static Entry>, Error> {
    if !(1..=most).contains(&ops.len()) {
        return Err(Error::OpCount { call, count: ops.len(), most });
    }
    let name = |op: Op| if op.is_quantile() { "a tuple or an Accumulator" } else { call };
    ops.iter().map(|&op| registry.find_fold(name(op), op, dtypes)).collect()
}

/// The ops as the engine takes them, unless a parameter is wrong.
pub(super) fn members(ops: &[Op], entries: &[&Entry]) -> Result<MemberList, Error> {
    let member = |(&op, entry): (&Op, &&Entry)| {
        let (Tables::Axes(table, _)
        | Tables::Slices(table, _)
        | Tables::Groups(table, _)
        | Tables::Scans(table, _)) = entry.tables
        else {
            unreachable!("the family has members");
        };
        Ok(Member { name: op.name(), table, params: (entry.params)(op)? })
    };
    ops.iter().zip(entries).map(member).collect()
}

/// The table for groups of each entry.
pub(super) fn group_tables(entries: &[&Entry]) -> Vec<&'static GroupTable> {
    let table = |entry: &&Entry| match entry.tables {
        Tables::Groups(_, table) => table,
        _ => unreachable!("the registry is that of groups"),
    };
    entries.iter().map(table).collect()
}

/// Checks a call's arguments, and writes each member's results.
type Write<'w> = &'w mut dyn FnMut(&mut dyn MemberDestination) -> Result<(), Error>;

/// Writes the results of every entry to `outputs`, whose types are right, or if there are none, returns them.
pub(super) fn deliver_members(
    entries: &[&Entry],
    cast: Option<DType>,
    outputs: &mut [DynViewMut<'_>],
    write: Write<'_>,
) -> Result<Vec<DynArray>, Error> {
    let shapes = &mut GivenShapes(outputs.iter().map(|it| it.shape().to_vec()).collect());
    deliver_after(shapes, (entries, cast), outputs, write)
}

/// A destination lives only as long as its entry's `deliver` runs, so those calls are nested.
fn deliver_after(
    earlier: &mut dyn MemberDestination,
    (entries, cast): (&[&Entry], Option<DType>),
    outputs: &mut [DynViewMut<'_>],
    write: Write<'_>,
) -> Result<Vec<DynArray>, Error> {
    let [entry, later @ ..] = entries else { return write(earlier).map(|()| Vec::new()) };
    let (outputs, rest) = outputs.split_at_mut((entry.dtypes)(cast)?.len().min(outputs.len()));
    let (mut arrays, mut later_arrays) = (Vec::new(), Vec::new());
    (entry.deliver)(Delivery::new(cast, outputs, &mut arrays), &mut |last| {
        later_arrays = deliver_after(&mut Chain { earlier, last }, (later, cast), rest, write)?;
        Ok(())
    })?;
    arrays.append(&mut later_arrays);
    Ok(arrays)
}

/// The destinations of one more member. All are reserved before any is opened.
struct Chain<'c, 'd> {
    earlier: &'c mut dyn MemberDestination,
    last: &'c mut Destination<'d>,
}

impl MemberDestination for Chain<'_, '_> {
    fn check_shape(&self, shape: &[usize]) -> Result<(), Error> {
        self.last.check_shape(shape)?;
        self.earlier.check_shape(shape)
    }

    fn open(
        &mut self,
        results: &[ResultType],
        shape: &[usize],
        write: WriteMembers<'_>,
    ) -> Result<(), Error> {
        let (result, others) = results.split_last().expect("each destination has a member");
        self.last.reserve(shape)?;
        self.earlier.open(others, shape, &mut |outputs, mut parts| {
            let opened = self.last.open(result, shape.iter().copied());
            let (output, part) = opened.expect("it is reserved");
            parts.push(part);
            write(&[outputs, &[&output]].concat(), parts)
        })
    }
}

/// The start of a chain. It checks the outputs that get their results only after others are written.
struct GivenShapes(Vec<Vec<usize>>);

impl MemberDestination for GivenShapes {
    fn check_shape(&self, shape: &[usize]) -> Result<(), Error> {
        match self.0.iter().find(|&output| output != shape) {
            Some(output) => {
                Err(Error::OutputShape { output: output.clone(), result: shape.to_vec() })
            }
            None => Ok(()),
        }
    }

    fn open(
        &mut self,
        _: &[ResultType],
        shape: &[usize],
        write: WriteMembers<'_>,
    ) -> Result<(), Error> {
        self.check_shape(shape)?;
        write(&[], MemberParts::new())
    }
}
