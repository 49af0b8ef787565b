//! A plan in words.

use std::fmt;

use super::axes::Axis;
use super::plan::Plan;
use super::table::LoopShape;

/// Writes the axes from the outermost in, as shapes are written.
fn write_axes(f: &mut fmt::Formatter<'_>, axes: &[Axis]) -> fmt::Result {
    let axes = || axes.iter().rev().filter(|axis| axis.len > 1);
    let lens: Vec<_> = axes().map(|axis| axis.len).collect();
    let strides: Vec<_> = axes().map(|axis| axis.stride()).collect();
    write!(f, "shape {lens:?}, strides {strides:?}")
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("  kept:    ")?;
        write_axes(f, &self.axes.kept)?;
        f.write_str("\n  reduced: ")?;
        write_axes(f, &self.axes.reduced)?;
        if self.axes.repeats > 1 {
            write!(f, ", repeated {} times", self.axes.repeats)?;
        }
        f.write_str("\n  loop:    ")?;
        match self.loop_shape {
            _ if self.gathered == Some(LoopShape::Rows) => {
                f.write_str("short axes, gathered into rows")
            }
            _ if self.gathered.is_some() => f.write_str("short axes, gathered into columns"),
            LoopShape::Rows if self.gathers_rows() => f.write_str("strided rows, gathered"),
            LoopShape::Rows => f.write_str("rows"),
            LoopShape::ShortRows => f.write_str("short rows"),
            LoopShape::Columns if self.lanes == 1 => f.write_str("columns"),
            LoopShape::Columns => write!(f, "narrow columns, {} rows at a time", self.lanes),
            LoopShape::Strided if !self.stages_columns(&self.traits) => {
                f.write_str("strided, in scalar code")
            }
            LoopShape::Strided => f.write_str("strided columns, gathered"),
        }
    }
}
