//! The arguments of a call of any family, and how they reach the engine.

use super::arrays::{DType, DynArray, DynView, DynViewMut};
use super::casts::AnyConverted;
use super::lines::LineCall;
use super::members::{deliver_members, find_entries, group_tables, members};
use super::ops::Op;
use super::options::Steps;
use super::registry::{Entry, Registry, Tables};
use super::results::{Delivery, IfEmpty, check_type};
use super::taking::TakeSteps;
use crate::array::AxisSet;
use crate::broadcast::operands::Operand;
use crate::broadcast::setup::BroadcastSetup;
use crate::engine::output::destination::Destination;
use crate::engine::output::fields::MemberDestination;
use crate::engine::setup::{Setup, joint_rank};
use crate::engine::table::OpTable;
use crate::groups::setup::Grouping;
use crate::input::mask::LentMask;
use crate::input::source::Lent;
use crate::op::Quantile;
use crate::op::members::MAX_MEMBERS;
use crate::op::params::Params;
use crate::pairs::grid::table::GridTable;
use crate::pairs::setup::Pairing;
use crate::scan::setup::{Cover, Sliding};
use crate::select::quantile::ranks::Question;
use crate::select::quantile::segments::Cut;
use crate::select::quantile::setup::QuantileCall;
use crate::select::top::kept::Top;
use crate::slices::setup::Slicing;
use crate::slices::table::SliceTable;
use crate::{Error, Groups, Slices};

/// The type that the inputs are converted to, and each one that has another.
pub(super) type Conversion<'a> = (DType, [Option<Box<dyn AnyConverted + 'a>>; 2]);

pub(super) struct Request<'a> {
    /// The name of the family's function.
    pub(super) call: &'static str,
    pub(super) op: Op,
    /// The other ops of a tuple.
    pub(super) more: Vec<Op>,
    /// A family of one input has it twice.
    pub(super) views: [&'a DynView<'a>; 2],
    pub(super) inputs: usize,
    pub(super) slices: Option<(isize, Slices<'a>)>,
    pub(super) take_steps: TakeSteps<'a>,
    pub(super) groups: Option<(isize, Groups<'a>)>,
    pub(super) sliding: Option<Sliding<'a>>,
    pub(super) among: Option<LentMask<'a>>,
    pub(super) skips_nan: bool,
    pub(super) scale_and_shift: [Option<&'a DynView<'a>>; 2],
    pub(super) options: Steps,
    pub(super) mask: Option<LentMask<'a>>,
    pub(super) conversion: Option<Result<Conversion<'a>, Error>>,
    pub(super) cast: Option<DType>,
    pub(super) if_empty: Option<IfEmpty>,
}

/// A request whose op, types and parameters have been checked.
struct Found<'r> {
    entry: &'static Entry,
    params: Params,
    inputs: [Lent<'r>; 2],
    /// That of the first input, after any conversion.
    dtype: DType,
    /// For a tuple, the entry of each op.
    members: Vec<&'static Entry>,
    /// Those of the arrays of results.
    dtypes: Vec<DType>,
}

impl Request<'_> {
    fn find(&self, call: &'static str, registry: &Registry) -> Result<Found<'_>, Error> {
        let (mut dtypes, mut inputs) =
            (self.views.map(DynView::dtype), self.views.map(DynView::lend));
        if let Some(conversion) = &self.conversion {
            let (dtype, converted) = conversion.as_ref().map_err(Error::clone)?;
            for (input, converted) in inputs.iter_mut().zip(converted) {
                *input = converted.as_ref().map_or(*input, |it| it.lent());
            }
            dtypes = [*dtype; 2];
        }
        let entry = match self.sliding {
            Some(Sliding { cover: Cover::Scan(_), .. }) => {
                registry.find_fold(call, self.op, dtypes)?
            }
            _ => registry.find(call, self.op, dtypes)?,
        };
        if matches!(entry.tables, Tables::Broadcast(_))
            || self.slices.is_some()
            || self.groups.is_some()
            || self.sliding.is_some()
        {
            self.options.check_no_axes(self.call)?;
        }
        let members = match self.more.is_empty() {
            true => Vec::new(),
            false => find_entries(registry, (call, MAX_MEMBERS), &self.ops(), dtypes)?,
        };
        let (dtype, params, mut dtypes) =
            (dtypes[0], (entry.params)(self.op)?, (entry.dtypes)(self.cast)?);
        for entry in members.iter().skip(1) {
            dtypes.extend((entry.dtypes)(self.cast)?);
        }
        if let Some(if_empty) = &self.if_empty {
            if matches!(
                entry.tables,
                Tables::Broadcast(_) | Tables::Lines(_) | Tables::AllPairs(.., Some(_))
            ) {
                return Err(Error::UnsupportedStep { call, step: "if_empty" });
            }
            if_empty.check(&dtypes)?;
        }
        Ok(Found { entry, params, inputs, dtype, members, dtypes })
    }

    fn ops(&self) -> Vec<Op> {
        [&[self.op], &self.more[..]].concat()
    }

    pub(super) fn dtypes(&self, registry: &Registry) -> Result<Vec<DType>, Error> {
        self.find(self.call, registry).map(|found| found.dtypes)
    }

    /// Writes the results to `outputs`, or else returns them.
    pub(super) fn run(
        &self,
        registry: &Registry,
        outputs: Option<&mut [DynViewMut<'_>]>,
    ) -> Result<Vec<DynArray>, Error> {
        let (found, mut arrays) = (self.find(self.call, registry)?, Vec::new());
        if let Some(outputs) = &outputs {
            check_outputs(outputs, &found.dtypes)?;
        }
        let outputs = outputs.unwrap_or_default();
        if !found.members.is_empty() {
            let write = &mut |to: &mut dyn MemberDestination| {
                self.write_members(&found, &found.members, to)
            };
            return deliver_members(&found.members, self.cast, outputs, write);
        }
        let delivery =
            Delivery { cast: self.cast, outputs, arrays: &mut arrays, if_empty: self.if_empty };
        (found.entry.deliver)(delivery, &mut |destination| self.write(&found, destination))?;
        Ok(arrays)
    }

    /// The results of `normalize`, and then its statistics.
    pub(super) fn run_with_statistics(&self, registry: &Registry) -> Result<Vec<DynArray>, Error> {
        let (found, mut arrays) = (&self.find(self.call, registry)?, Vec::new());
        let call = self.line_call(found);
        let statistics = call.entry.statistics(&mut |statistics| {
            let delivery = Delivery::new(self.cast, &mut [], &mut arrays);
            let x = (&found.inputs[0], false);
            (found.entry.deliver)(delivery, &mut |to| call.run(x, to, Some(statistics)))
        })?;
        arrays.extend(statistics);
        Ok(arrays)
    }

    pub(super) fn nearest(
        &self,
        call: &'static str,
        registry: &Registry,
        wanted: Top,
    ) -> Result<Vec<DynArray>, Error> {
        let found = &self.find(call, registry)?;
        let Tables::AllPairs(table, grid, Some(find)) = found.entry.tables else {
            unreachable!("the registry is that of the nearest");
        };
        find(
            &self.pairing(found, grid),
            &self.setup(found, table),
            &found.inputs,
            wanted,
            self.cast,
        )
    }

    fn write(&self, found: &Found<'_>, destination: &mut Destination<'_>) -> Result<(), Error> {
        let Found { params, inputs: inputs @ [x, _], .. } = *found;
        match found.entry.tables {
            Tables::Axes(table, _) => {
                self.setup_along_axes(found, table).run(&inputs[..self.inputs], destination)
            }
            Tables::Lines(_) => self.line_call(found).run((&x, false), destination, None),
            Tables::Slices(op_table, table) => self.with_slicing(found, &[table], |it| {
                it.run(&self.setup(found, op_table), &[x], destination)
            }),
            Tables::Groups(table, _) | Tables::Scans(table, _) => {
                self.write_members(found, &[found.entry], &mut (destination, table.result))
            }
            Tables::Quantile(table) => {
                self.take_steps.refuse_weights()?;
                let (setup, quantiles) =
                    (&self.options.for_selection(x, self.mask), &[Quantile::of(&params).q]);
                let question = Question::new(quantiles, None, self.skips_nan);
                QuantileCall { setup, input: x, table, question, cut: self.cut() }.run(destination)
            }
            Tables::Taken(_) => unreachable!("the registry is that of a family"),
            Tables::AllPairs(table, grid, _) => {
                self.pairing(found, grid).run(&self.setup(found, table), &inputs, destination)
            }
            Tables::Broadcast(table) => {
                let mut setup = BroadcastSetup::of_table(table, params, inputs.map(Operand::Array));
                setup.options = self.options.for_engine();
                setup.run(None, destination)
            }
        }
    }

    /// The family's arguments, for a quantile.
    fn cut(&self) -> Cut<'_> {
        match (self.slices, self.groups, self.sliding) {
            (Some((axis, slices)), ..) => {
                Cut::Slices { axis, slices, ids: self.take_steps.ids.map(|it| it.0) }
            }
            (_, Some((axis, groups)), _) => Cut::Groups { axis, groups },
            (.., Some(Sliding { axis, cover: Cover::Windows(windows), min_count, .. })) => {
                Cut::Windows { axis, windows, min_count }
            }
            _ => Cut::Axes,
        }
    }

    fn write_members(
        &self,
        found: &Found<'_>,
        entries: &[&Entry],
        destination: &mut dyn MemberDestination,
    ) -> Result<(), Error> {
        let (members, x) = (&members(&self.ops(), entries)?, &[found.inputs[0]]);
        let setup = self.setup_along_axes(found, members[0].table);
        if let Some((axis, groups)) = self.groups {
            return Grouping { tables: &group_tables(entries), axis, groups }
                .run((&setup, members, x), destination);
        }
        if let Some(sliding) = self.sliding {
            let tables = &Vec::from_iter(entries.iter().map(|entry| match entry.tables {
                Tables::Scans(_, table) => table,
                _ => unreachable!("the registry is that of scans"),
            }));
            return Sliding { tables, ..sliding }.run((&setup, members, x), destination);
        }
        if self.slices.is_none() {
            return setup.run_tuple(members, x, destination);
        }
        let tables = &Vec::from_iter(entries.iter().map(|entry| match entry.tables {
            Tables::Slices(_, table) => table,
            _ => unreachable!("the registry is that of slices"),
        }));
        self.with_slicing(found, tables, |it| it.run_tuple(&setup, members, x, destination))
    }

    fn with_slicing(
        &self,
        found: &Found<'_>,
        tables: &[&'static SliceTable],
        then: impl FnOnce(&Slicing<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (axis, slices) = self.slices.expect("the family has slices");
        self.take_steps.with_taking((&self.ops(), found.dtype, self.skips_nan), |taking| {
            then(&Slicing { tables, axis, slices, taking })
        })
    }

    fn line_call(&self, found: &Found<'_>) -> LineCall<'_> {
        let Tables::Lines(entry) = found.entry.tables else {
            unreachable!("the family is normalize")
        };
        let Self { op, ref options, mask, scale_and_shift, .. } = *self;
        LineCall { op, entry, params: found.params, options, mask, scale_and_shift }
    }

    fn setup_along_axes(&self, found: &Found<'_>, table: &'static OpTable) -> Setup<'_> {
        let mut setup = self.setup(found, table);
        if let Some(axes) = &self.options.axes {
            setup.axes = AxisSet::new(axes, joint_rank(&found.inputs[..self.inputs]));
        }
        setup
    }

    fn setup(&self, found: &Found<'_>, table: &'static OpTable) -> Setup<'_> {
        let mut setup = Setup::of_table(self.op.name(), table, found.params, &found.inputs);
        setup.options = self.options.for_engine();
        if let Some(mask) = self.mask {
            setup.set_mask_with(table, mask);
        }
        setup
    }

    fn pairing(&self, found: &Found<'_>, grid: Option<&'static GridTable>) -> Pairing<'_> {
        let mut pairing = Pairing::new(grid, &found.inputs);
        if let Some(axes) = &self.options.axes {
            pairing.set_axes(axes, &found.inputs);
        }
        self.among.into_iter().for_each(|flags| pairing.set_among(flags));
        pairing
    }
}

fn check_outputs(outputs: &[DynViewMut<'_>], dtypes: &[DType]) -> Result<(), Error> {
    if outputs.len() != dtypes.len() {
        return Err(Error::OutputCount { outputs: outputs.len(), arrays: dtypes.len() });
    }
    dtypes.iter().zip(outputs).try_for_each(|(&dtype, output)| check_type(dtype, output.dtype()))
}
