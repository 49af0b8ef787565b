//! Random layouts and data from fixed seeds, and the lengths at which the methods change.

use lanefold::Rounding;

use super::calls::{Ask, SELECTORS, Selector};
use super::oracle::Filters;
use crate::cuts::{Bags, Cuts};
use crate::harness::effort;
use crate::labels::Labels;
use crate::layout::{Layout, layouts};
use crate::masks::mix;
use crate::moving::{Kind, Moving};
use crate::parts::Parts;
use crate::properties::{RandomParts, parted, runner};
use crate::values::{Data, STYLES, Value};

fn pick<X: Copy>(seed: u64, choice: usize, among: &[X]) -> X {
    among[mix(seed as usize >> 1 ^ choice) % among.len()]
}

fn filters(seed: u64) -> Filters {
    [pick(seed, 10, &[false, false, true]), pick(seed, 11, &[false, true])]
}

fn quantile(seed: u64, choice: usize) -> f64 {
    pick(seed, choice, &[0.5, 0.5, 0.0, 1.0, 0.25, 0.75, 0.999, (seed % 1000) as f64 / 999.0, 1e-9])
}

/// Small cases, larger ones, and on real hardware some that threads share, for each type.
fn for_random_inputs(name: &str, check: impl Fn(&Selector, &Data, &Layout, u64, [usize; 2])) {
    let sizes = effort(
        [(150, 2000, 0), (24, 60_000, 0), (2, 400_000, 3)],
        [(6, 600, 0), (1, 3000, 0), (0, 0, 0)],
    );
    for (selector, (cases, size, pools)) in
        SELECTORS.iter().flat_map(|it| sizes.map(|size| (it, size)))
    {
        let inputs = (
            layouts(size, pools > 0),
            proptest::sample::select(&STYLES[..]),
            proptest::num::u64::ANY,
        );
        let outcome =
            runner(name, selector.type_name, cases).run(&inputs, |(layout, style, seed)| {
                check(
                    selector,
                    &Data::random(selector.element, layout.span(), style, seed),
                    &layout,
                    seed,
                    [size, pools],
                );
                Ok(())
            });
        outcome.unwrap();
    }
}

#[test]
fn quantiles_along_axes() {
    for_random_inputs("quantiles", |selector, data, layout, seed, [size, pools]| {
        let most = 8 * size / layout.axes(false).iter().map(|it| it.0.max(1)).product::<usize>();
        let qs = Vec::from_iter(
            (0..pick(seed, 0, &[0, 1, 1, 2, 3, 5, 30]).min(most)).map(|at| quantile(seed, 20 + at)),
        );
        let rounding = pick(
            seed,
            1,
            &[None, None, Some(Rounding::Down), Some(Rounding::Up), Some(Rounding::Nearest)],
        );
        let ask = if let ([q], None) = (&qs[..], rounding) {
            Ask::One(*q, None)
        } else {
            Ask::Quantiles(&qs, rounding)
        };
        selector.check(data, layout, filters(seed), ask, pools);
    });
}

#[test]
fn the_largest_and_the_smallest() {
    for_random_inputs("top", |selector, data, layout, seed, [_, pools]| {
        let k = pick(seed, 0, &[0, 1, 1, 2, 4, 5, 9, 32, 33, 40, 300, 5000, usize::MAX]);
        selector.check(
            data,
            layout,
            filters(seed),
            Ask::Top(k, pick(seed, 1, &[false, true])),
            pools,
        );
    });
}

fn check_parts<P: Parts>(name: &str, random: RandomParts<P>) {
    for_random_inputs(name, |selector, data, layout, seed, [size, pools]| {
        if !layout.shape.is_empty() {
            let (layout, parts) = parted(layout, size, seed, random);
            selector.check(
                data,
                &layout,
                filters(seed),
                Ask::One(quantile(seed, 0), Some(&parts)),
                pools,
            );
        }
    });
}

#[test]
fn in_slices_and_bags() {
    check_parts("slices", Cuts::random);
    check_parts("bags", Bags::random);
}

#[test]
fn in_groups() {
    check_parts("groups", Labels::random);
}

#[test]
fn in_windows() {
    check_parts("windows", |len, elements, seed| {
        let each = (0..).map(|next| Moving::random(len, elements, seed.wrapping_add(2 * next)));
        { each }.find(|it| !matches!(it.kind, Kind::Scan { .. })).unwrap()
    });
}

/// A network that sorts every line of zeros and ones sorts any line. Each quantile here is one element.
#[test]
fn the_networks_sort_every_short_line() {
    for (selector, len) in
        SELECTORS[..2].iter().flat_map(|it| (2..=effort(16, 6)).map(move |len| (it, len)))
    {
        let data = Data::new(selector.element, len << len, |at| {
            Value::Int((at >> (at >> len) & 1) as i128)
        });
        let qs = Vec::from_iter((0..len).map(|rank| rank as f64 / (len - 1) as f64));
        let ask = Ask::Quantiles(&qs, Some(Rounding::Nearest));
        selector.check(&data, &Layout::packed(&[len, 1 << len], &[0]), [false; 2], ask, 0);
    }
}

#[test]
fn lines_of_each_length_as_rows_and_as_columns() {
    let lengths = effort(
        Vec::from_iter((1..70).chain([127, 128, 129, 255, 256, 257, 512, 513, 8192, 8193])),
        vec![9, 16, 37, 8193],
    );
    for (number, len) in lengths.into_iter().enumerate() {
        for (case, selector) in SELECTORS.iter().enumerate().take(effort(SELECTORS.len(), 2)) {
            let (seed, lines) =
                (mix(100 * number + case) as u64, if len > 1000 { effort(17, 1) } else { 19 });
            let data = Data::random(selector.element, len * lines, pick(seed, 0, &STYLES), seed);
            let layouts =
                [Layout::packed(&[len, lines], &[0]), Layout::packed(&[lines, len], &[1])];
            for layout in &layouts[..effort(2, 1)] {
                selector.check(&data, layout, filters(seed), Ask::One(0.5, None), 0);
                selector.check(
                    &data,
                    layout,
                    filters(seed),
                    Ask::Top(pick(seed, 1, &[3, 6, 40]), case % 2 == 0),
                    0,
                );
            }
        }
    }
}

/// These orders defeat a fixed choice of pivots or samples. `cargo bench --bench floors` times them.
#[test]
fn lines_in_any_order_on_any_number_of_threads() {
    let orders: [fn(usize, usize) -> usize; 6] = [
        |at, _| at,
        |at, len| len - at,
        |_, _| 7,
        |at, _| mix(at) % 2,
        |at, len| at.min(len - at),
        |at, _| at % 256,
    ];
    let (percentiles, lengths) = (
        Vec::from_iter((0..=100).map(|it| f64::from(it) / 100.0)),
        effort(&[1000, 600_000][..], &[300]),
    );
    for (number, (order, &len)) in
        orders.iter().flat_map(|it| lengths.iter().map(move |len| (it, len))).enumerate()
    {
        let (selector, layout) = (&SELECTORS[number / 2 % 2], &Layout::packed(&[len], &[0]));
        let (data, pools) = (
            Data::new(selector.element, len, |at| Value::Int(order(at, len) as i128)),
            effort(3, 0),
        );
        let window = &Moving { judged: len, ..Moving::new(Kind::Centered(len / 9), len) };
        let top = Ask::Top([40, 7, len][number / 2 % 3], true);
        for ask in [
            Ask::One(0.5, None),
            Ask::Quantiles(&percentiles, None),
            top,
            Ask::One(0.5, Some(window)),
        ] {
            selector.check(&data, layout, [false; 2], ask, pools);
        }
    }
}

/// Threads share the short slices first, and then each huge one.
#[test]
fn a_huge_slice_among_short_ones() {
    for width in effort(&[1, 20][..], &[]) {
        let (selector, len) = (&SELECTORS[0], 700_000 / width);
        let cuts = Cuts::offsets((0..100).map(|it| it * it / 7).chain([len - 9, len - 5, len]));
        let data = Data::random(selector.element, len * width, crate::values::Style::Holes, 1);
        selector.check(
            &data,
            &Layout::packed(&[len, *width], &[0]),
            [false, true],
            Ask::One(0.3, Some(&cuts)),
            4,
        );
    }
}
