//! The public interface, as a user meets it. What the kernels compute is tested in `kernels`.

mod accumulator;
mod all_pairs;
mod allocation;
mod arguments;
mod broadcast;
mod casts;
#[path = "../support/child.rs"]
mod child;
mod concurrency;
mod converted;
mod declarations;
mod errors;
mod fused;
mod generic_code;
mod groups;
mod guest;
mod hostile;
mod many;
mod masks;
mod op_table;
mod outputs;
mod overflow;
mod pairs;
mod plans;
mod scale;
mod scans;
mod selection;
mod slices;
mod stored;
mod views;

use lanefold::{Element, Input, Reduction, op, reduce};

/// The elements of a view, in row-major order.
fn elements<T>(view: &impl Input<Elem = T>) -> Vec<T>
where
    op::Max: Reduction<T, Output = T>,
    T: Element + lanefold::Cast<T>,
{
    reduce(op::Max, view).axes(&[]).run().unwrap().into_vec()
}

/// Floats whose sum depends on the order of its terms.
fn noise(len: usize) -> Vec<f32> {
    (0..len).map(|index| (index as f32).sin()).collect()
}
