//! What a builder holds, with the op and the types erased, and the checks of those arguments.

use std::fmt;

use super::plan::{Operands, Plan, Reduced};
use super::run::{Member, check_indices};
use super::slices::Slices;
use super::table::DeviceTable;
use super::value::Field;
use super::view::Placed;
use crate::Error;
use crate::array::{AxisFault, AxisSet, Layout, Number, Shape, axis_index, checked_size};
use crate::op::params::Params;

/// What the caller chose to reduce.
#[derive(Clone, Debug)]
pub(super) enum Choice<'a> {
    Axes { axes: Result<AxisSet, AxisFault>, keep_dims: bool },
    Slices { axis: isize, slices: Slices<'a> },
}

#[derive(Clone)]
pub(super) struct Call<'a> {
    /// That of each member of the op, and its name and parameters.
    pub(super) tables: &'static [&'static DeviceTable],
    pub(super) members: Vec<(&'static str, Params)>,
    pub(super) input: Placed,
    pub(super) mask: Option<Placed>,
    pub(super) choice: Choice<'a>,
}

/// A call whose arguments are good, except perhaps for the values of its indices.
pub(super) struct Checked<'a> {
    call: &'a Call<'a>,
    mask: Option<Placed>,
    reduced: Reduced,
    if_empty: Option<Vec<Number>>,
    /// That of the results.
    pub(super) shape: Shape,
}

impl Call<'_> {
    fn check_device(&self, operand: &'static str, other: &Placed) -> Result<(), Error> {
        let [found, expected] = [other.device, self.input.device];
        if found == expected {
            return Ok(());
        }
        Err(Error::DifferentDevices {
            operand,
            found: format!("{found:?}"),
            expected: format!("{expected:?}"),
        })
    }

    /// `if_empty` has the numbers of all the members.
    pub(super) fn check(&self, if_empty: Option<Vec<Number>>) -> Result<Checked<'_>, Error> {
        let input = self.input.layout.shape();
        let (reduced, shape) = match &self.choice {
            &Choice::Axes { axes, keep_dims } => {
                (Reduced::Axes(axes?), axes?.result_lengths(input, keep_dims).collect())
            }
            Choice::Slices { axis, slices } => {
                let (axis, mut shape) = (axis_index(*axis, input.len())?, Shape::from_slice(input));
                let indices = slices.indices(input[axis])?;
                self.check_device("indices", &slices.placed)?;
                shape[axis] = indices.slices as usize;
                checked_size(&shape)?;
                (Reduced::Slices { axis, indices }, shape)
            }
        };
        let fit = |mask: &Placed| {
            self.check_device("mask", mask)?;
            Ok::<_, Error>(Placed { layout: mask.layout.mask_of(input)?, ..*mask })
        };
        let mask = self.mask.as_ref().map(fit).transpose()?;
        if let (Reduced::Axes(axes), None) = (reduced, &if_empty)
            && let Some(axis) = axes.first_empty(input)
            && let Some(member) = self.tables.iter().position(|table| (table.empty)().is_none())
        {
            return Err(Error::Empty { op: self.members[member].0, axis });
        }
        Ok(Checked { call: self, mask, reduced, if_empty, shape })
    }
}

impl Checked<'_> {
    fn operands<'a>(&'a self, output: &'a Placed) -> Operands<'a> {
        Operands {
            input: &self.call.input,
            mask: self.mask.as_ref(),
            output,
            reduced: self.reduced,
        }
    }

    /// Queues the work that writes every result to `output`, whose values have these fields.
    pub(super) fn run(&self, output: &Placed, fields: &[Field]) -> Result<(), Error> {
        let Call { tables, members, input, .. } = self.call;
        self.call.check_device("output", output)?;
        if output.layout.shape() != &self.shape[..] {
            return Err(Error::OutputShape {
                output: output.layout.shape().to_vec(),
                result: self.shape.to_vec(),
            });
        }
        match self.reduced {
            _ if !self.shape.contains(&0) => {}
            Reduced::Slices { indices, .. } => return check_indices(input.device.0, indices),
            Reduced::Axes(_) => return Ok(()),
        }
        let mut own = 0..0;
        for (&table, &(name, params)) in tables.iter().zip(members) {
            own = own.end..own.end + table.fields;
            let empty = match (&self.if_empty, self.reduced) {
                (Some(numbers), _) => numbers[own.clone()].to_vec(),
                (None, Reduced::Axes(_)) => (table.empty)().unwrap_or_default(),
                (None, Reduced::Slices { .. }) => (table.vacant)(&params),
            };
            let (fields, has_if_empty) = (&fields[own.clone()], self.if_empty.is_some());
            Member { name, table, params, fields, empty, has_if_empty }
                .run(&self.operands(output))?;
        }
        Ok(())
    }
}

/// The shape of the results, and the plan of each member.
impl fmt::Display for Checked<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Call { tables, input, .. } = self.call;
        write!(f, " to {:?}", self.shape)?;
        if self.shape.contains(&0) {
            return f.write_str(": there are no results, so no loop runs");
        }
        let output = &Placed { layout: Layout::packed(&self.shape, 0), ..*input };
        for table in *tables {
            write!(f, "\n{}", Plan::new(&self.operands(output), &table.folder))?;
        }
        write!(f, "\n  device:  {}, {:?}", input.device.name(), input.device)
    }
}
