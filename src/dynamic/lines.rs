//! What a call of `normalize` has besides the arguments of any call, and how it reaches the engine.

use super::arrays::{DType, DynArray, DynView, Variant};
use super::casts::convert;
use super::ops::Op;
use super::options::Steps;
use super::results::{Delivery, Results, Write};
use crate::Error;
use crate::engine::output::destination::Destination;
use crate::input::mask::LentMask;
use crate::input::source::Lent;
use crate::normalize::setup::NormalizeSetup;
use crate::normalize::table::NormalizeTable;
use crate::op::params::Params;

/// A `normalize op` for one element type.
#[derive(Clone, Copy)]
pub(super) struct LineEntry {
    table: &'static NormalizeTable,
    /// The type that it computes in.
    lane: DType,
    deliver_statistics: fn(Delivery<'_, '_>, Write<'_>) -> Result<(), Error>,
}

/// A call whose op, type and parameters have been checked.
pub(super) struct LineCall<'a> {
    pub(super) op: Op,
    pub(super) entry: LineEntry,
    pub(super) params: Params,
    pub(super) options: &'a Steps,
    pub(super) mask: Option<LentMask<'a>>,
    pub(super) scale_and_shift: [Option<&'a DynView<'a>>; 2],
}

impl LineEntry {
    pub(super) const fn new<Lane: Variant, Statistic: Results>(
        table: &'static NormalizeTable,
    ) -> Self {
        Self { table, lane: Lane::DTYPE, deliver_statistics: Statistic::deliver }
    }

    /// The arrays of statistics that `write` makes.
    pub(super) fn statistics(&self, write: Write<'_>) -> Result<Vec<DynArray>, Error> {
        let mut arrays = Vec::new();
        (self.deliver_statistics)(Delivery::new(None, &mut [], &mut arrays), write)?;
        Ok(arrays)
    }
}

impl LineCall<'_> {
    /// As [`NormalizeSetup::run`].
    pub(super) fn run(
        &self,
        (x, is_in_place): (&Lent<'_>, bool),
        destination: &mut Destination<'_>,
        statistics: Option<&mut Destination<'_>>,
    ) -> Result<(), Error> {
        let (LineEntry { table, lane, .. }, [scale, shift]) = (self.entry, self.scale_and_shift);
        let steps =
            [(scale.is_some(), "scale"), (shift.is_some(), "shift"), (is_in_place, "in_place")];
        if let Some(&(_, step)) = steps.iter().find(|it| it.0 && !table.gives_floats) {
            return Err(Error::UnsupportedStep { call: self.op.name(), step });
        }
        let [scale, shift] = self.scale_and_shift.map(|view| {
            view.filter(|it| it.dtype() != lane).map(|it| convert(it, lane)).transpose()
        });
        let casts = [scale?, shift?];

        let mut setup = NormalizeSetup::new(table, self.params, x.dims.shape().len());
        setup.options = self.options.for_engine();
        setup.scale_and_shift = [0, 1].map(|at| {
            let view = self.scale_and_shift[at]?;
            Some((casts[at].as_ref().map_or(view.lend(), |it| it.lent()), None))
        });
        if let Some(axes) = &self.options.axes {
            setup.set_axes(axes);
        }
        if let Some(mask) = self.mask {
            setup.set_mask(table, mask);
        }
        setup.run((x, is_in_place), destination, statistics)
    }
}
