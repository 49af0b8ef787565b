//! The arguments that only `reduce_all_pairs` has, and their checks.

use std::fmt;

use arrayvec::ArrayVec;

use super::among::{Allowed, count_allowed, find_allowed};
use super::call::AllPairsCall;
use super::grid::patch::GridOutput;
use super::grid::run::{describe_grid, run_grid};
use super::grid::table::GridTable;
use super::nearest::find_nearest;
use super::plan::AllPairs;
use crate::array::{Array, AxisFault, AxisSet, Cast, Shape, axis_index};
use crate::engine::indexing::Indexing;
use crate::engine::job::Reducing;
use crate::engine::options::Options;
use crate::engine::output::destination::{Destination, OutputElement, single};
use crate::engine::setup::Setup;
use crate::input::mask::LentMask;
use crate::input::source::Lent;
use crate::select::top::best::room_for;
use crate::select::top::kept::{Top, collect_best};
use crate::simd::Supported;
use crate::{Error, MAX_RANK};

pub(crate) struct Pairing<'a> {
    grid: Option<&'static GridTable>,
    /// The reduced axes as the caller numbered them. Any axis that is in range fits.
    pub(crate) axes: Result<ArrayVec<i8, MAX_RANK>, AxisFault>,
    among: Option<(LentMask<'a>, ReadFlags<Allowed>, ReadFlags<usize>)>,
}

/// [`find_allowed`] or [`count_allowed`], as a pointer, so that a program without the step `among` lacks it.
type ReadFlags<R> = fn(&LentMask<'_>, &[usize], Supported) -> Result<R, Error>;

/// The arguments, once they are checked.
struct Checked {
    /// The index of each reduced axis in `x` and in `y`, in the order of `x`'s.
    reduced: ArrayVec<[usize; 2], MAX_RANK>,
    /// What each input gives to the shape of the result.
    kept: [Shape; 2],
    /// Whether a reduced axis has length 0.
    is_empty: bool,
}

impl Checked {
    fn table_shape(&self) -> Shape {
        self.kept.iter().flatten().copied().collect()
    }

    /// The plan, if there is any element to read.
    fn plan(&self, [x, y]: &[Lent<'_>; 2]) -> Result<Option<AllPairs>, Error> {
        if self.is_empty || self.kept.iter().flatten().any(|&len| len == 0) {
            return Ok(None);
        }
        AllPairs::new([&x.dims.layout(), &y.dims.layout()], &self.reduced).map(Some)
    }
}

impl<'a> Pairing<'a> {
    /// Reduces the last axis.
    pub(crate) fn new(grid: Option<&'static GridTable>, inputs: &[Lent<'_>; 2]) -> Self {
        let mut pairing = Self { grid, axes: Ok(ArrayVec::new()), among: None };
        pairing.set_axes(&[-1], inputs);
        pairing
    }

    /// Checks `axes` against each input's own rank.
    pub(crate) fn set_axes(&mut self, axes: &[isize], inputs: &[Lent<'_>; 2]) {
        let checked =
            inputs.iter().try_for_each(|it| AxisSet::new(axes, it.dims.shape().len()).map(drop));
        self.axes = checked.map(|()| axes.iter().map(|&axis| axis as i8).collect());
    }

    #[inline]
    pub(crate) fn set_among(&mut self, flags: LentMask<'a>) {
        self.among = Some((flags, find_allowed, count_allowed));
    }

    /// The sub-arrays of `y` that may be the nearest, unless all may.
    fn allowed(&self, setup: &Setup<'_>, checked: &Checked) -> Result<Option<Allowed>, Error> {
        let (kept, find) = (&checked.kept[1], |(flags, find, _): &(_, ReadFlags<Allowed>, _)| {
            find(flags, &checked.kept[1], setup.options.isa)
        });
        Ok(self
            .among
            .as_ref()
            .map(find)
            .transpose()?
            .filter(|it| it.numbers.len() < kept.iter().product()))
    }

    fn check(
        &self,
        setup: &Setup<'_>,
        inputs: &[Lent<'_>; 2],
        has_if_empty: bool,
    ) -> Result<Checked, Error> {
        let (shapes @ [x, y], mut reduced) =
            (inputs.each_ref().map(|it| it.dims.shape()), ArrayVec::new());
        for axis in self.axes.clone()?.into_iter().map(isize::from) {
            let pair = [axis_index(axis, x.len())?, axis_index(axis, y.len())?];
            if x[pair[0]] != y[pair[1]] {
                return Err(Error::PairLengths { x: x.to_vec(), y: y.to_vec(), axis });
            }
            reduced.push(pair);
        }
        reduced.sort_unstable();
        let reduced_len = setup.options.keep_dims.then_some(1);
        let kept = [0, 1].map(|side| {
            let is_reduced = |axis| reduced.iter().any(|pair| pair[side] == axis);
            let lengths = shapes[side].iter().enumerate();
            lengths
                .filter_map(|(axis, &len)| if is_reduced(axis) { reduced_len } else { Some(len) })
                .collect()
        });
        let empty_axis = reduced.iter().map(|pair| pair[0]).find(|&axis| x[axis] == 0);
        setup.check_empty(empty_axis, has_if_empty)?;
        Ok(Checked { reduced, kept, is_empty: empty_axis.is_some() })
    }

    fn call<'c>(
        &self,
        setup: &'c Setup<'_>,
        inputs: &'c [Lent<'c>; 2],
        plan: &'c AllPairs,
    ) -> AllPairsCall<'c> {
        let Options { isa, serial, .. } = setup.options;
        let reducing = Reducing {
            table: setup.table,
            params: &setup.params,
            isa,
            operands: inputs,
            inputs: 2,
            lead: 0,
        };
        AllPairsCall { reducing, grid: self.grid.filter(|_| plan.suits_grid()), plan, serial }
    }

    /// Checks the arguments, and writes the table.
    pub(crate) fn run(
        &self,
        setup: &Setup<'_>,
        inputs: &[Lent<'_>; 2],
        destination: &mut Destination<'_>,
    ) -> Result<(), Error> {
        if self.among.is_some() {
            return Err(Error::UnsupportedStep {
                call: "a whole table of all pairs",
                step: "among",
            });
        }
        let checked = self.check(setup, inputs, destination.has_if_empty())?;
        let shape = checked.table_shape();
        destination.check_size(&shape)?;
        let plan = &checked.plan(inputs)?;
        let (output, part) = destination.open(&setup.table.result, shape.iter().copied())?;
        match plan.as_ref().map(|plan| self.call(setup, inputs, plan)) {
            Some(call @ AllPairsCall { grid: Some(grid), .. }) => {
                let (layout, rank) = (output.dims().layout(), checked.kept[0].len());
                let [rows, columns] = [
                    Indexing::new(layout.axes().take(rank)),
                    Indexing::new(layout.axes().skip(rank)),
                ];
                run_grid(
                    &call,
                    grid,
                    &GridOutput { output: &output, first_row: 0, rows, columns },
                    part,
                );
            }
            Some(call) => call.with_joint_call(|call| call.write(&output, part)),
            None => setup.fill_empty(&output, part),
        }
        setup.check_overflow(output.overflow.check())
    }

    /// The best results of each row, or all if there are too few, and their columns.
    pub(crate) fn nearest<Out, U>(
        &self,
        setup: &Setup<'_>,
        inputs: &[Lent<'_>; 2],
        if_empty: Option<U>,
        mut wanted: Top,
    ) -> Result<(Array<U>, Array<usize>), Error>
    where
        Out: Cast<U> + OutputElement + PartialOrd + Default,
        U: OutputElement,
    {
        let checked = self.check(setup, inputs, if_empty.is_some())?;
        let allowed = self.allowed(setup, &checked)?;
        let columns =
            allowed.as_ref().map_or(checked.kept[1].iter().product(), |it| it.numbers.len());
        wanted.count = wanted.count.min(columns);
        let shape: Shape = checked.kept[0].iter().copied().chain([wanted.count]).collect();
        if checked.is_empty {
            let empty = single::<Out, U>(if_empty, |destination| {
                let (output, part) = destination.open(&setup.table.result, [].into_iter())?;
                setup.fill_empty(&output, part);
                Ok(())
            })?;
            let (mut values, indices) = collect_best(shape, 0, Out::cast_to, &mut |all| {
                all.indices
                    .iter_mut()
                    .zip((0..wanted.count).cycle())
                    .for_each(|(index, at)| *index = at);
                Ok(())
            })?;
            values.as_mut_slice().fill(empty);
            return Ok((values, renumbered(indices, allowed)));
        }
        let (values, indices) =
            collect_best(shape, room_for(wanted.count, columns), Out::cast_to, &mut |all| {
                let (plan, mut all) =
                    (&checked.plan(inputs)?.expect("there are results"), Some(all));
                let find = &mut |call: &AllPairsCall<'_>| {
                    setup.check_overflow(find_nearest(
                        call,
                        wanted.largest,
                        all.take().expect("there is one call"),
                    ))
                };
                match (&allowed, &self.call(setup, inputs, plan)) {
                    (Some(allowed), call) => (allowed.with_call)(allowed, call, find),
                    (None, call) => find(call),
                }
            })?;
        Ok((values, renumbered(indices, allowed)))
    }

    /// The shapes and the plan, or what is wrong. `params` is the check of the op's parameters.
    pub(crate) fn describe(
        &self,
        setup: &Setup<'_>,
        inputs: &[Lent<'_>; 2],
        (params, has_if_empty): (Result<(), Error>, bool),
        f: &mut fmt::Formatter<'_>,
    ) -> fmt::Result {
        write!(f, "{:?} and {:?}", inputs[0].dims.shape(), inputs[1].dims.shape())?;
        let checked = params.and_then(|()| self.check(setup, inputs, has_if_empty));
        let planned = checked.and_then(|it| {
            let (plan, among) = (it.plan(inputs)?, self.among.as_ref());
            let allowed =
                among.map(|(flags, _, count)| count(flags, &it.kept[1], setup.options.isa));
            Ok((it.table_shape(), plan, allowed.transpose()?))
        });
        let (shape, plan, allowed) = match planned {
            Ok((shape, Some(plan), allowed)) => (shape, plan, allowed),
            Ok((shape, None, _)) => {
                return write!(f, " to {shape:?}: an input is empty, so no loop runs");
            }
            Err(error) => return write!(f, ": {error}"),
        };
        writeln!(f, " to {shape:?}")?;
        let (call, [rows, columns, _]) = (self.call(setup, inputs, &plan), plan.sizes());
        if let Some(allowed) = allowed.filter(|&it| it < columns) {
            writeln!(f, "  among:   {allowed} of the {columns} sub-arrays of y, gathered")?;
        }
        match call.grid {
            Some(grid) => describe_grid(&call, grid, f),
            None if plan.fits_one_job() => call.with_joint_call(|call| call.describe(f)),
            None => {
                writeln!(f, "  pairs:   {rows} rows of {columns}, one row at a time")?;
                call.with_row_call(0, |call| call.describe(f))
            }
        }
    }
}

/// From numbers among the sub-arrays that are allowed, to numbers among all.
fn renumbered(mut indices: Array<usize>, allowed: Option<Allowed>) -> Array<usize> {
    if let Some(allowed) = allowed {
        indices.as_mut_slice().iter_mut().for_each(|index| *index = allowed.numbers[*index]);
    }
    indices
}
