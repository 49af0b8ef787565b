//! Judges a selection by sorting each line.

use std::cmp::Ordering;

use lanefold::{Error, Isa, NO_INDEX, Rounding};

use super::calls::{Ask, Request, Selector};
use crate::harness::{ISAS, POOLS};
use crate::layout::{Layout, offsets};
use crate::masks::Mask;
use crate::values::{Data, Value};

/// Whether a call has a mask, and whether it skips NaN.
pub type Filters = [bool; 2];

/// The elements that are left of one line or part, with their indices.
type Left = Vec<(usize, Value)>;

fn compare(a: Value, b: Value) -> Ordering {
    match (a, b) {
        (Value::Int(a), Value::Int(b)) => a.cmp(&b),
        _ => a.float().total_cmp(&b.float()),
    }
}

impl Selector {
    /// Checks the results, and that they are the same on every instruction set, and in some `pools`.
    pub fn check(
        &self,
        data: &Data,
        layout: &Layout,
        [is_masked, skips_nan]: Filters,
        ask: Ask<'_>,
        pools: usize,
    ) {
        let mask = is_masked.then(|| Mask::new(layout));
        let request = Request {
            bytes: data.bytes(),
            layout,
            mask: mask.as_ref(),
            skips_nan,
            ask,
            isa: Isa::detect(),
        };
        let context = || {
            format!(
                "{} {layout:?} {ask:?}, masked {is_masked}, skipping {skips_nan}",
                self.type_name
            )
        };
        let outcome = (self.run)(&request);
        if matches!(ask, Ask::Quantiles(_, Some(_)))
            && self.element.is_integer()
            && offsets(&layout.axes(true)).is_empty()
        {
            return assert!(matches!(outcome, Err(Error::Empty { .. })), "{}", context());
        }
        let results = outcome.unwrap();
        if let Err(fault) = self.judge(&request, data, &results) {
            panic!("{fault}: {}", context());
        }
        for &isa in ISAS.iter().filter(|&&isa| isa != Isa::detect()) {
            assert!(
                (self.run)(&Request { isa, ..request }).unwrap() == results,
                "{isa} differs: {}",
                context()
            );
        }
        for pool in POOLS.iter().rev().take(pools) {
            assert!(
                pool.install(|| (self.run)(&request)).unwrap() == results,
                "threads differ: {}",
                context()
            );
        }
    }

    fn judge(&self, request: &Request<'_>, data: &Data, results: &[Value]) -> Result<(), String> {
        let &Request { layout, mask, skips_nan, ask, .. } = request;
        let places = |layout: &Layout| [false, true].map(|reduced| offsets(&layout.axes(reduced)));
        let ([lines, within], flags) = (places(layout), mask.map(|it| (it, places(&it.layout))));
        let left = |line: usize, positions: &mut dyn Iterator<Item = usize>| -> Left {
            let is_flagged = |&at: &usize| {
                flags.iter().all(|(mask, [lines, within])| mask.at(lines[line] + within[at]))
            };
            let value = |at: usize| {
                (at, data.values[layout.offset().wrapping_add_signed(lines[line] + within[at])])
            };
            positions
                .filter(is_flagged)
                .map(value)
                .filter(|it| !(skips_nan && it.1.is_nan()))
                .collect()
        };
        let whole = |line| left(line, &mut (0..within.len()));
        let wrong = |number: usize, found: &[Value]| format!("result {number} is {found:?}");
        match ask {
            Ask::One(q, Some(parts)) => {
                let members = parts.members(within.len());
                let inner =
                    layout.shape[layout.reduced_axes()[0] as usize + 1..].iter().product::<usize>();
                for (number, found) in results.chunks(1).enumerate() {
                    let Some(part) = &members[number / inner % members.len()] else { continue };
                    let line = number / inner / members.len() * inner + number % inner;
                    let left = Some(left(line, &mut part.iter().map(|it| it.position)))
                        .filter(|it| it.len() >= parts.min_count());
                    self.are_quantiles(left.unwrap_or_default(), &[q], None, found)
                        .ok_or_else(|| wrong(number, found))?;
                }
            }
            Ask::One(q, None) => {
                return self.judge(
                    &Request { ask: Ask::Quantiles(&[q], None), ..*request },
                    data,
                    results,
                );
            }
            Ask::Quantiles(qs, rounding) => {
                for (line, found) in results.chunks(qs.len().max(1)).enumerate() {
                    self.are_quantiles(whole(line), qs, rounding, found)
                        .ok_or_else(|| wrong(line, found))?;
                }
            }
            Ask::Top(k, largest) => {
                let (k, (values, indices)) =
                    (k.min(within.len()).max(1), results.split_at(results.len() / 2));
                for (line, (values, indices)) in values.chunks(k).zip(indices.chunks(k)).enumerate()
                {
                    let found = indices.iter().copied().zip(values.iter().copied());
                    if !self.in_order(whole(line), largest, skips_nan).take(k).eq(found) {
                        return Err(wrong(line, &[values, indices].concat()));
                    }
                }
            }
        }
        Ok(())
    }

    /// The index and the value of each element from the best on, and then those of empty places.
    fn in_order(
        &self,
        mut left: Left,
        largest: bool,
        skips_nan: bool,
    ) -> impl Iterator<Item = (Value, Value)> {
        // Adding 0 makes both zeros tie. The sort is stable.
        let plain =
            |value| if let Value::Float(it) = value { Value::Float(it + 0.0) } else { value };
        left.sort_by(|&(_, a), &(_, b)| match (a.is_nan(), b.is_nan()) {
            (false, false) if largest => compare(plain(b), plain(a)),
            (false, false) => compare(plain(a), plain(b)),
            (a, b) => a.cmp(&b),
        });
        let filler = match (self.element.is_integer(), largest) {
            (true, true) => self.element.lowest(),
            (true, false) => self.element.largest,
            _ if skips_nan => Value::Float(f64::NAN),
            _ => Value::Float(if largest { f64::NEG_INFINITY } else { f64::INFINITY }),
        };
        left.into_iter()
            .chain(std::iter::repeat((NO_INDEX, filler)))
            .map(|(at, it)| (Value::Int(at as i128), it))
    }

    fn are_quantiles(
        &self,
        mut left: Left,
        qs: &[f64],
        rounding: Option<Rounding>,
        found: &[Value],
    ) -> Option<()> {
        if left.is_empty() || left.iter().any(|it| it.1.is_nan()) {
            let is_whole = rounding.is_some() && self.element.is_integer();
            return found
                .iter()
                .all(|&it| if is_whole { it == Value::Int(0) } else { it.is_nan() })
                .then_some(());
        }
        left.sort_unstable_by(|a, b| compare(a.1, b.1));
        let mut each = qs.iter().zip(found).map(|(q, &found)| {
            let (place, at) = (q * (left.len() - 1) as f64, |place: f64| left[place as usize].1);
            match rounding {
                Some(Rounding::Down) => found == at(place.floor()),
                Some(Rounding::Up) => found == at(place.ceil()),
                Some(Rounding::Nearest) => found == at(place.round_ties_even()),
                None => self.lies_between(
                    [at(place.floor()), at(place.ceil())].map(Value::float),
                    place.fract(),
                    found,
                ),
            }
        });
        each.all(|it| it).then_some(())
    }

    /// `hard_cases` has the inputs that cancel, and so need a tighter bound than this.
    fn lies_between(&self, [low, high]: [f64; 2], fraction: f64, found: Value) -> bool {
        if low.to_bits() == high.to_bits() && !self.element.is_integer() {
            return found == Value::Float(low);
        }
        let expected = low * (1.0 - fraction) + high * fraction;
        if low.is_infinite() || high.is_infinite() {
            return found == Value::Float(expected);
        }
        let (unit, least) = if self.element.is_single() {
            (2f64.powi(-24), 2e-45)
        } else {
            (2f64.powi(-51), 1e-323)
        };
        let is_close = (found.float() - expected.clamp(low, high)).abs()
            <= unit * low.abs().max(high.abs()) + least;
        is_close && (low..=high).contains(&found.float())
    }
}
