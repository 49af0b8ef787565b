//! The checks of a call for quantiles, whichever family it is of.

use std::fmt;

use super::arrangement::Arrangement;
use super::job::Job;
use super::ranks::Question;
use super::segments::{Cut, Segments};
use super::table::QuantileTable;
use crate::array::{AxisSet, Layout, Shape, axis_index, checked_size};
use crate::engine::output::destination::Destination;
use crate::engine::setup::Setup;
use crate::groups::labels::SPARSE_PLAN;
use crate::input::integers::Integers;
use crate::input::source::Lent;
use crate::op::Quantile;
use crate::op::params::Op;
use crate::select::lines::is_repeated;
use crate::simd::DefaultFloatMode;
use crate::slices::take::with_ids;
use crate::{Error, Slices};

#[derive(Clone, Copy)]
pub(crate) struct QuantileCall<'a> {
    pub(crate) setup: &'a Setup<'a, ()>,
    pub(crate) input: Lent<'a>,
    pub(crate) table: &'static QuantileTable,
    pub(crate) question: Question<'a>,
    pub(crate) cut: Cut<'a>,
}

/// Takes the shape of the results, and unless there is no element to read, how the call is arranged.
type WithChecked<'w> = &'w mut dyn FnMut(&[usize], Option<&Arrangement<'_>>) -> Result<(), Error>;

impl QuantileCall<'_> {
    /// For sparse groups, checks all that takes no memory, and gives the shape of the results.
    fn check_sparse_groups(&self) -> Result<Option<Shape>, Error> {
        let Cut::Groups { axis, groups } = self.cut else { return Ok(None) };
        if !groups.are_sparse() {
            return Ok(None);
        }
        self.check_quantiles()?;
        let mut shape = Shape::from_slice(self.input.dims.shape());
        let axis = axis_index(axis, shape.len())?;
        shape[axis] = groups.count_on(shape[axis])?;
        checked_size(&shape)?;
        self.table.widening.with_operands(self.setup, self.input, |_| groups.check_labels())?;
        Ok(Some(shape))
    }

    fn check_quantiles(&self) -> Result<(), Error> {
        self.question.quantiles.iter().try_for_each(|&q| Quantile { q }.check_params())
    }

    fn check(&self, then: WithChecked<'_>) -> Result<(), Error> {
        self.check_quantiles()?;
        let shape = &mut Shape::from_slice(self.input.dims.shape());
        let mut spans = None;
        let (axis, count) = match self.cut {
            Cut::Axes | Cut::AxesAndQuantiles => return self.check_axes(then),
            Cut::Slices { axis, slices, .. } => (axis_index(axis, shape.len())?, slices.count()),
            Cut::Groups { axis, groups } => {
                let axis = axis_index(axis, shape.len())?;
                (axis, groups.count_on(shape[axis])?)
            }
            Cut::Windows { axis, windows, .. } => {
                let axis = axis_index(axis, shape.len())?;
                (axis, spans.insert(windows.on_axis(shape[axis])?).count)
            }
        };
        shape[axis] = count;
        checked_size(shape)?;
        self.table.widening.with_operands(self.setup, self.input, |operands| {
            let mut of_slices = |slices: Slices<'_>, ids: Option<Integers<'_>>| {
                with_ids(operands, axis, ids, &mut |operands| {
                    let segments = Segments::Slices(slices, operands[0].dims.shape()[axis]);
                    self.finish((operands, AxisSet::only(axis)), segments, shape, then)
                })
            };
            match self.cut {
                Cut::Slices { slices, ids, .. } => of_slices(slices.checked()?, ids),
                Cut::Groups { groups, .. } if shape.contains(&0) => {
                    groups.check_labels().and_then(|()| then(shape, None))
                }
                Cut::Groups { groups, .. } => groups.as_slices(self.setup.options.isa, of_slices),
                Cut::Windows { .. } => {
                    let segments = Segments::Windows(spans.expect("the windows were checked"));
                    self.finish((operands, AxisSet::only(axis)), segments, shape, then)
                }
                Cut::Axes | Cut::AxesAndQuantiles => unreachable!("those have no segments"),
            }
        })
    }

    fn check_axes(&self, then: WithChecked<'_>) -> Result<(), Error> {
        let axes = self.setup.axes?;
        let shape = &mut Shape::from_iter(self.setup.result_lengths(&self.input, axes));
        if let Cut::AxesAndQuantiles = self.cut {
            shape.push(self.question.quantiles.len());
        }
        checked_size(shape)?;
        self.table.widening.with_operands(self.setup, self.input, |operands| {
            self.finish((operands, axes), Segments::Whole(0), shape, then)
        })
    }

    fn finish(
        &self,
        (operands, reduced): (&[Lent<'_>], AxisSet),
        segments: Segments<'_>,
        shape: &[usize],
        then: WithChecked<'_>,
    ) -> Result<(), Error> {
        if shape.contains(&0) || operands[0].dims.shape().contains(&0) {
            return then(shape, None);
        }
        let mut question = self.question;
        if let Cut::Windows { min_count, .. } = self.cut {
            question.min_count = min_count.max(1);
        }
        let is_cut = !matches!(segments, Segments::Whole(_));
        let segments = match (0..shape.len()).find(|&axis| is_cut && reduced.contains(axis)) {
            Some(axis) if is_repeated(operands, axis) => {
                Segments::Repeated(&segments, std::mem::replace(&mut question.min_count, 1))
            }
            _ => segments,
        };
        let (kernels, options) = (&self.table.kernels, self.setup.options);
        let arrangement =
            &Arrangement::new((operands, reduced), segments, (kernels, question, options));
        arrangement.check_memory()?;
        then(shape, Some(arrangement))
    }

    /// Checks the arguments, and writes the results.
    pub(crate) fn run(&self, destination: &mut Destination<'_>) -> Result<(), Error> {
        if let Some(shape) = self.check_sparse_groups()? {
            destination.check_shape(&shape)?;
        }
        self.check(&mut |shape, arrangement| {
            let has_no_result = self.question.rounding.is_some()
                && !self.table.kernels.has_nan
                && !destination.has_if_empty();
            if has_no_result
                && let Some(axis) = self.setup.axes?.first_empty(self.input.dims.shape())
            {
                return Err(Error::Empty { op: "quantile_elements", axis });
            }
            let (output, part) = destination.open(&self.table.result, shape.iter().copied())?;
            let Some(arrangement) = arrangement else {
                output.fill_empty(part, &|slot| {
                    self.table.kernels.write_nan(self.setup.options.isa, slot)
                });
                return Ok(());
            };
            let _mode = DefaultFloatMode::enter();
            (self.table.run)(&Job::new(arrangement, &output.dims().layout()), &output, part);
            Ok(())
        })
    }

    /// The shapes and the plan, or what is wrong.
    pub(crate) fn describe(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut written = write!(f, "{:?}", self.input.dims.shape());
        if let Ok(Some(shape)) = self.check_sparse_groups() {
            return written.and_then(|()| write!(f, " to {shape:?}: {SPARSE_PLAN}"));
        }
        let described = self.check(&mut |shape, arrangement| {
            written =
                written.and_then(|()| write!(f, " to {shape:?}")).and_then(
                    |()| match arrangement {
                        Some(it) => Job::new(it, &Layout::packed(shape, 0)).describe(f),
                        None => f.write_str(": there is nothing to read, so no loop runs"),
                    },
                );
            Ok(())
        });
        described.map_or_else(|error| write!(f, ": {error}"), |()| written)
    }
}
