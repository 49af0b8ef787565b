//! The cases for selection. Their goals beside other libraries are judged by `scripts/compare`.

use std::hint::black_box;

use lanefold::{Isa, View, Windows, op, reduce, reduce_windows, select};

use super::fused::against_roof;
use super::sample::below;
use super::{Case, Contest, name};

const MIB: usize = 1 << 20;

/// Gives the element at a place in a line of some length, given a random one.
type Order = fn(usize, usize, f32) -> f32;

/// Each defeats some fixed choice of pivots or samples.
const ORDERS: [(&str, Order); 6] = [
    (" sorted", |at, _, _| at as f32),
    (" reversed", |at, len, _| (len - at) as f32),
    (" constant", |_, _, _| 1.0),
    (" two-valued", |_, _, random| random % 2.0),
    (" organ-pipe", |at, len, _| at.min(len - at) as f32),
    (" periodic", |at, _, _| (at % 256) as f32),
];

const RANDOM: Order = |_, _, random| random;

#[derive(Clone, Copy, Debug)]
enum Wanted {
    Median,
    Largest(usize),
}

pub fn with_floors() -> Vec<Case> {
    let calls = [
        (Wanted::Median, [1, MIB]),
        (Wanted::Median, [1024, 1024]),
        (Wanted::Largest(40), [1, MIB]),
    ];
    calls
        .into_iter()
        .flat_map(|(wanted, shape)| ORDERS.map(|order| beside_random(wanted, shape, order)))
        .collect()
}

pub fn without_floors() -> Vec<Case> {
    let along = |wanted: Wanted, shape: [usize; 2], axis: isize| {
        let name = name::<f32>(&wanted, &shape, "", &[axis]);
        let written =
            shape[1 - axis as usize] * if let Wanted::Largest(k) = wanted { 12 * k } else { 4 };
        against_roof(name, 4 * shape[0] * shape[1], written, move || {
            selecting(wanted, shape, axis, RANDOM)
        })
    };
    let (series, window) = (524_800, 101);
    let moving = move || {
        let x = Vec::from_iter(below(1 << 30, series).into_iter().map(|it| it as f64 / 3.0));
        move |isa| {
            _ = black_box(
                reduce_windows(op::Median, black_box(&x), 0, Windows::trailing(window))
                    .isa(isa)
                    .serial()
                    .run(),
            )
        }
    };
    vec![
        along(Wanted::Largest(40), [8, 128_256], 1),
        along(Wanted::Largest(4), [16_384, 64], 1),
        along(Wanted::Median, [1, MIB], 1),
        along(Wanted::Median, [1024, 1024], 1),
        along(Wanted::Median, [1024, 1024], 0),
        along(Wanted::Median, [9, 116_504], 0),
        against_roof(
            name::<f64>(&op::Median, &[series], &format!(" in windows of {window}"), &[0]),
            8 * series,
            8 * series,
            moving,
        ),
    ]
}

/// The suite's usual data has only a hundred values, and ties make selection easy.
fn selecting(
    wanted: Wanted,
    shape @ [rows, len]: [usize; 2],
    axis: isize,
    order: Order,
) -> impl Fn(Isa) + 'static {
    let random = below(1 << 24, rows * len).into_iter().enumerate();
    let data = Vec::from_iter(random.map(|(at, random)| order(at % len, len, random as f32)));
    move |isa| {
        let x = View::new(black_box(&data), &shape).unwrap();
        match wanted {
            Wanted::Median => {
                drop(black_box(reduce(op::Median, &x).axis(axis).isa(isa).serial().run()))
            }
            Wanted::Largest(k) => {
                drop(black_box(select(&x).axis(axis).isa(isa).serial().largest(k)))
            }
        }
    }
}

/// No order takes more than three times as long as a random one.
fn beside_random(wanted: Wanted, shape: [usize; 2], (label, order): (&str, Order)) -> Case {
    let prepare = move || {
        let random = selecting(wanted, shape, 1, RANDOM);
        Contest {
            ours: Box::new(selecting(wanted, shape, 1, order)),
            rivals: vec![Box::new(move || random(Isa::detect()))],
        }
    };
    let name = name::<f32>(&wanted, &shape, label, &[1]);
    Case {
        name,
        bytes: 4 * shape[0] * shape[1],
        rival: "a random order",
        floor: Some(34),
        prepare: Box::new(prepare),
    }
}
