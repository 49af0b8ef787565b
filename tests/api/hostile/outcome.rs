//! Ends a call in a new array or in an output of any layout, and compares that with the model.

use std::collections::HashSet;
use std::fmt::Debug;

use lanefold::{Array, Error, ViewMut};

use super::draw::{Draw, MOST};
use super::model::{Layout, indices, size};
use super::wanted::Wanted;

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

/// Puts each result of the model through `finish`.
pub fn finished<T, R>(expected: Expected<T>, finish: impl FnMut(T) -> R) -> Expected<R> {
    expected.map(|(shape, each)| (shape, each.map(|each| each.into_iter().map(finish).collect())))
}

/// Runs a call that makes a new array, unless the model found that too much work.
pub fn compare<R: Debug, W: Wanted<R>>(
    expected: Expected<W>,
    plan: &str,
    run: impl FnOnce() -> Result<Array<R>, Error>,
) -> Verdict {
    let Some((shape, wanted)) = expected else {
        let found = run();
        assert!(found.is_err(), "{plan} is not refused: {found:?}");
        return Verdict::Refused;
    };
    let Some(wanted) = wanted else { return Verdict::Planned };
    let found = run().unwrap_or_else(|error| panic!("{plan}: {error}"));
    assert_eq!((found.shape(), found.as_slice().len()), (&shape[..], wanted.len()), "{plan}");
    for (at, (wanted, found)) in wanted.iter().zip(found.as_slice()).enumerate() {
        assert!(wanted.admits(found), "{plan}: result {at} is {found:?}, and not {wanted:?}");
    }
    Verdict::Right
}

/// The same, for a call that gives values and their indices.
pub fn compare_ranked(
    expected: Expected<(usize, f32)>,
    plan: &str,
    run: &dyn Fn() -> Result<(Array<f32>, Array<usize>), Error>,
) -> Verdict {
    let mut indices = None;
    let verdict = compare(finished(expected.clone(), |it| it.1), plan, || {
        run().map(|found| {
            indices = Some(found.1);
            found.0
        })
    });
    indices.map_or(verdict, |found| compare(finished(expected, |it| it.0), plan, || Ok(found)))
}

/// Checks that the places of `layout` hold `values`, and that all others are as they were `before`.
pub fn check_written<R: Copy + Debug + Wanted<R>, W: Wanted<R>>(
    [before, after]: [&[R]; 2],
    (layout, values): (&Layout, Vec<W>),
    plan: &str,
) {
    let mut is_written = vec![false; after.len()];
    for (wanted, index) in values.iter().zip(indices(&layout.shape)) {
        let at = layout.at(&index);
        let found = after[at];
        assert!(
            wanted.admits(&found),
            "{plan} into {layout:?}: {index:?} is {found:?}, and not {wanted:?}"
        );
        is_written[at] = true;
    }
    let stray = (0..after.len()).find(|&at| !is_written[at] && !before[at].admits(&after[at]));
    assert_eq!(stray, None, "{plan} into {layout:?} changed a place that has no result");
}

/// `filler` is a value that no result has.
pub fn conclude_with<R: Copy + Debug + Wanted<R>, W: Wanted<R>>(
    draw: &mut Draw<'_>,
    (expected, filler): (Expected<W>, R),
    plan: String,
    run: &dyn Fn() -> Result<Array<R>, Error>,
    run_into: &dyn Fn(&mut ViewMut<'_, R>) -> Result<(), Error>,
) -> Option<Verdict> {
    if let Some((shape, None)) = &expected {
        // A wrong output must be refused before any of the long work.
        let wrong = if shape[..] == [1] { [2] } else { [1] };
        let found = run_into(&mut ViewMut::new(&mut vec![filler; wrong[0]], &wrong).unwrap());
        assert!(found.is_err(), "{plan} into {wrong:?}");
        return Some(Verdict::Planned);
    }
    if draw.one_in(2) {
        return Some(compare(expected, &plan, run));
    }
    let shape = expected.as_ref().map(|it| it.0.clone()).filter(|_| !draw.one_in(10));
    let shape = shape.unwrap_or_else(|| draw.shape());
    let (layout, len) = draw.layout(shape);
    let values = expected.filter(|(shape, _)| *shape == layout.shape).and_then(|it| it.1);
    let (before, mut data) = (vec![filler; len], vec![filler; len]);
    let found = run_into(&mut view_mut(&mut data, &layout)?);
    assert_eq!(found.is_ok(), values.is_some(), "{plan} into {layout:?}: {found:?}");
    check_written([&before, &data], (&layout, values.unwrap_or_default()), &plan);
    Some(if found.is_ok() { Verdict::Right } else { Verdict::Refused })
}

macro_rules! conclude {
    ($draw:ident, $call:expr, $expected:expr, $filler:expr) => {{
        let call = $call;
        let (run, plan) = (|| call.run(), call.to_string());
        $crate::hostile::outcome::conclude_with($draw, ($expected, $filler), plan, &run, &|it| {
            call.run_into(it)
        })
    }};
}

pub(super) use conclude;
