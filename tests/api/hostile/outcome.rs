//! Ends a call in a new array or in an output of any layout, and compares that with the model.

use std::collections::HashSet;
use std::fmt::Debug;

use lanefold::{Array, Error, ViewMut};

use super::draw::{Draw, MOST};
use super::model::{Layout, indices, size};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    BadView,
    Refused,
    /// The call is valid but would take long, so it was only planned.
    Planned,
    Right,
}

/// The shape of the results, and their values unless that is too much work. `None` is an error.
pub type Expected<R> = Option<(Vec<usize>, Option<Vec<R>>)>;

/// Results of `shape`, each of `terms` terms.
pub fn expect<R>(
    shape: Vec<usize>,
    terms: usize,
    result: impl FnMut(Vec<usize>) -> R,
) -> Expected<R> {
    let is_small = size(&shape)?.saturating_mul(terms.max(1)) <= MOST;
    let values = is_small.then(|| indices(&shape).map(result).collect());
    Some((shape, values))
}

/// `None` if the view is refused, as the model agrees that it must be.
pub fn view_mut<'a, R>(data: &'a mut [R], layout: &Layout) -> Option<ViewMut<'a, R>> {
    let (len, mut seen) = (data.len(), HashSet::new());
    let is_valid = layout.fits(len) && indices(&layout.shape).all(|it| seen.insert(layout.at(&it)));
    let view = ViewMut::strided(data, &layout.shape, &layout.strides, layout.offset);
    assert_eq!(view.is_ok(), is_valid, "{layout:?} in {len}");
    view.ok()
}

/// `filler` is a value that no result has.
pub fn conclude<R: Copy + Debug + PartialEq>(
    draw: &mut Draw<'_>,
    (expected, filler): (Expected<R>, R),
    plan: String,
    run: &dyn Fn() -> Result<Array<R>, Error>,
    run_into: &dyn Fn(&mut ViewMut<'_, R>) -> Result<(), Error>,
) -> Option<Verdict> {
    let expected = match expected {
        Some((_, None)) => return Some(Verdict::Planned),
        Some((shape, Some(values))) => Some((shape, values)),
        None => None,
    };
    if draw.one_in(2) {
        let found = run().map(|array| (array.shape().to_vec(), array.into_vec()));
        assert_eq!(found.as_ref().ok(), expected.as_ref(), "{plan}: {:?}", found.as_ref().err());
        return Some(if found.is_ok() { Verdict::Right } else { Verdict::Refused });
    }
    let shape = expected.as_ref().map(|it| it.0.clone()).filter(|_| !draw.one_in(10));
    let shape = shape.unwrap_or_else(|| draw.shape());
    let (layout, len) = draw.layout(shape);
    let expected = expected.filter(|(shape, _)| *shape == layout.shape);
    let (mut data, mut wanted) = (vec![filler; len], vec![filler; len]);
    let found = run_into(&mut view_mut(&mut data, &layout)?);
    assert_eq!(found.is_ok(), expected.is_some(), "{plan} into {layout:?}: {found:?}");
    for (index, value) in indices(&layout.shape).zip(expected.into_iter().flat_map(|it| it.1)) {
        wanted[layout.at(&index)] = value;
    }
    assert_eq!(data, wanted, "{plan} into {layout:?}");
    Some(if found.is_ok() { Verdict::Right } else { Verdict::Refused })
}
