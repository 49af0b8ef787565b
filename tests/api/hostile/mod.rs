//! Turns any bytes into the arguments of a call, often extreme or wrong, and checks the outcome against a
//! model. The tests and the fuzz target share it.

// These draw arguments, model results, and compare them.
mod draw;
mod input;
mod integers;
mod mask;
mod model;
mod ops;
mod outcome;
mod terms;
mod wanted;

// These make the calls.
mod accumulator;
mod all_pairs;
mod axes;
mod broadcasts;
mod groups;
mod normalizing;
mod pairs;
mod selection;
mod slices;
mod windows;

use draw::Draw;
use ops::Ops::{Folds, Quantiles, Tuple};
pub use outcome::Verdict;
use selection::Ending;

/// It gives `None` if a view is refused.
type Family = fn(&mut Draw<'_>) -> Option<Verdict>;

/// The first byte is a place in this list.
pub const FAMILIES: &[(&str, Family)] = &[
    ("axes", |it| axes::axes(it, Folds)),
    ("slices", |it| slices::slices(it, Folds, false)),
    ("pairs", pairs::pair),
    ("all pairs", |it| all_pairs::all_pairs(it, false)),
    ("broadcasts", broadcasts::broadcasts),
    ("three inputs", pairs::many),
    ("all pairs among some", |it| all_pairs::all_pairs(it, true)),
    ("slices of ids", |it| slices::slices(it, Folds, true)),
    ("weighted slices", slices::weighted),
    ("groups", |it| groups::groups(it, Folds)),
    ("scans", |it| windows::scans(it, Folds)),
    ("windows", |it| windows::windows(it, Folds)),
    ("tuples on axes", |it| axes::axes(it, Tuple)),
    ("tuples on slices", |it| slices::slices(it, Tuple, false)),
    ("tuples on slices of ids", |it| slices::slices(it, Tuple, true)),
    ("tuples on groups", |it| groups::groups(it, Tuple)),
    ("tuples in scans", |it| windows::scans(it, Tuple)),
    ("tuples on windows", |it| windows::windows(it, Tuple)),
    ("quantiles on axes", |it| axes::axes(it, Quantiles)),
    ("quantiles on slices", |it| slices::slices(it, Quantiles, false)),
    ("quantiles on slices of ids", |it| slices::slices(it, Quantiles, true)),
    ("quantiles on groups", |it| groups::groups(it, Quantiles)),
    ("quantiles on windows", |it| windows::windows(it, Quantiles)),
    ("the top few", |it| selection::selection(it, Ending::Top)),
    ("several quantiles", |it| selection::selection(it, Ending::Quantiles)),
    ("normalize", normalizing::normalizing),
    ("normalize in place", normalizing::in_place),
    ("batches", |it| accumulator::batches(it, Folds, false)),
    ("batches of groups", |it| accumulator::batches(it, Folds, true)),
    ("tuples in batches", |it| accumulator::batches(it, Tuple, false)),
];

/// Panics if lanefold does, or disagrees with the model.
pub fn check(bytes: &[u8]) -> Verdict {
    let draw = &mut Draw::new(bytes);
    let (_, family) = draw.pick(FAMILIES);
    family(draw).unwrap_or(Verdict::BadView)
}
