//! A number for the bits of each float op and type in every loop shape, which `scripts/test-cpus`
//! compares between CPUs.

use std::collections::BTreeMap;

use half::{bf16, f16};
use lanefold::Isa;
use lanefold::num_complex::{Complex32, Complex64};

use crate::broadcast::ops::{BROADCAST_OPS, MIXED, Request};
use crate::cuts::Cuts;
use crate::harness::{POOLS, effort, fuses};
use crate::labels::Labels;
use crate::layout::Layout;
use crate::masks::mix;
use crate::moving::{Kind, Moving, SCAN};
use crate::normalize::ops::LINE_OPS;
use crate::pairs::PAIRS;
use crate::select::calls::{self, Ask, SELECTORS};
use crate::two_inputs::layouts::Layouts;
use crate::two_inputs::ops::PAIR_OPS;
use crate::values::{Data, Type, Value};

const SMALL: usize = 20_000;

/// By op and type, so that a difference names its place.
#[derive(Debug, Default, PartialEq)]
struct Digests(BTreeMap<Vec<&'static str>, u64>);

impl Digests {
    fn add<const N: usize>(&mut self, name: [&'static str; N], results: Vec<Value>) {
        let digest = self.0.entry(name.into()).or_default();
        for part in results.into_iter().flat_map(|it| [it.float(), it.imaginary()]) {
            let bits = if part.is_nan() { u64::MAX } else { part.to_bits() };
            *digest =
                (digest.rotate_left(29) ^ bits).wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(1);
        }
    }
}

/// Values of many sizes; factors near 1, with a few NaN; or values whose squares overflow.
fn data(element: Type, len: usize, flavour: usize) -> Data {
    let part = |seed: usize| {
        let fraction = (mix(seed) as f64 + 1.0 / 3.0) / 2f64.powi(30) - 1.0;
        match flavour {
            0 => fraction * f64::from(1 << (seed % 7)),
            1 if seed % 4999 == 4000 => f64::NAN,
            1 => 1.0 + fraction / 64.0,
            _ => fraction * element.largest.float() / 2.0,
        }
    };
    Data::new(element, len, |at| match element.is_integer() {
        true => Value::Int(mix(at) as i128),
        false => Value::Complex(part(2 * at), part(2 * at + 1)),
    })
}

/// Rows, short rows, columns, narrow columns, and strided, reversed, repeated and separate axes.
fn small_layouts() -> Vec<Layout> {
    let rows = [[2, 9001], [5, 100], [70, 2], [70, 3], [70, 7], [19, 40]]
        .map(|it| Layout::packed(&it, &[1]));
    let columns = [[140, 131], [3000, 3], [300, 20]].map(|it| Layout::packed(&it, &[0]));
    let others = [
        Layout::strided(&[3, 700], &[2100, 3], &[1]),
        Layout::strided(&[3, 700], &[700, -1], &[1]),
        Layout::strided(&[5, 2, 70], &[0, 70, 1], &[0, 2]),
        Layout::packed(&[9, 4, 33], &[0, 2]),
    ];
    rows.into_iter().chain(columns).chain(others).collect()
}

/// Ragged rows, the same staged, and ragged columns, each with one slice that is too long for them.
fn sliced_layouts() -> [Layout; 3] {
    [1, 3, 37].map(|width| Layout::packed(&[SMALL / width, width], &[0]))
}

fn cuts(len: usize) -> Cuts {
    let short = (0..80).map(|number| [number, number + mix(number) % [17, 200][number % 2]]);
    Cuts::ranges(short.chain([[1, len]]))
}

fn add_small(digests: &mut Digests, element: Type, type_name: &str, flavour: usize) {
    let (isa, data) = (Isa::detect(), data(element, SMALL + 1, flavour));
    let both = [data.bytes(), &data.bytes()[element.bytes..]];
    let is_of_type = |name: &str| name.eq_ignore_ascii_case(type_name);
    for pair in PAIRS.iter().filter(|it| is_of_type(it.type_name)) {
        for layout in &small_layouts() {
            digests.add(
                [pair.op, pair.type_name],
                pair.run(both[0], layout, pair.mask(layout).as_ref(), isa).unwrap(),
            );
        }
        for layout in &sliced_layouts() {
            let (mask, cuts) = (pair.mask(layout), cuts(layout.shape[0]));
            digests.add(
                [pair.op, pair.type_name],
                pair.run_parts(both[0], layout, mask.as_ref(), &cuts, isa),
            );
        }
        for layout in &[[700, 1], [150, 19]].map(|it| Layout::packed(&it, &[0])) {
            let (mask, labels) = (pair.mask(layout), Labels::scattered(layout.shape[0], 2));
            digests.add(
                [pair.op, pair.type_name],
                pair.run_parts(both[0], layout, mask.as_ref(), &labels, isa),
            );
        }
    }
    for pair in PAIRS.iter().filter(|it| is_of_type(it.type_name)) {
        let (kind, len) =
            [(SCAN, 2200), (Kind::Centered(150), 1300), (Kind::Ranges(100), 300)][flavour];
        let (layout, moving) = (&Layout::packed(&[len], &[0]), &Moving::new(kind, len));
        let results = pair.run_parts(both[0], layout, pair.mask(layout).as_ref(), moving, isa);
        digests.add([pair.op, pair.type_name, "moving"], results);
    }
    for op in LINE_OPS.iter().filter(|it| is_of_type(it.type_name)) {
        for (seed, layout) in small_layouts().iter().enumerate() {
            let results = op.with_eps(1e-5).with_request(both[0], layout, seed, |it| (op.run)(&it));
            digests.add([op.op, op.type_name], results.concat());
        }
    }
    for op in PAIR_OPS.iter().filter(|it| is_of_type(it.type_name)) {
        let along =
            small_layouts().into_iter().map(|layout| Layouts::along(layout.clone(), layout));
        let query = Layouts::along(Layout::packed(&[20, 300], &[1]), Layout::packed(&[300], &[0]));
        let tables =
            [Layouts::table(7, 70, 3), Layouts::table(7, 19, 600), Layouts::table(2, 9, 70)];
        for layouts in along.chain([query]).chain(tables.into_iter().filter(|_| !op.is_masked)) {
            digests.add([op.op, op.type_name], op.run_at(both, &layouts, isa).1);
        }
    }
}

/// Selection is exact, so only its interpolation could differ. These lines take each method.
fn add_quantiles(digests: &mut Digests) {
    for selector in SELECTORS.iter() {
        let (data, isa) = (data(selector.element, 9000, 0), Isa::detect());
        for layout in &[[4, 500], [300, 3], [9000, 1]].map(|it| Layout::packed(&it, &[0])) {
            let ask = Ask::Quantiles(&[0.37, 0.5], None);
            let request = calls::Request {
                bytes: data.bytes(),
                layout,
                mask: None,
                skips_nan: false,
                ask,
                isa,
            };
            digests.add(["Quantile", selector.type_name], (selector.run)(&request).unwrap());
        }
    }
}

fn add_broadcasts(digests: &mut Digests, flavour: usize) {
    let output = &Layout::packed(&[5, 67], &[]);
    for op in BROADCAST_OPS.iter().chain(&*MIXED).filter(|it| !it.common.is_integer()) {
        let [x, y] = op.inputs.map(|element| data(element, 700, flavour));
        for strides in [[-67, 1], [0, 1], [1, 0], [1, 5]] {
            let other = &Layout::strided(&[5, 67], &strides, &[]);
            let inputs = [(x.bytes(), output), (y.bytes(), other)];
            digests.add(
                [op.op, op.type_name],
                (op.run)(&Request { inputs, output, isa: Isa::detect() }),
            );
        }
    }
}

/// Inputs that are large enough to share, by results and in two passes.
fn large(data: &Data) -> Digests {
    let (mut digests, isa, len) = (Digests::default(), Isa::detect(), data.values.len());
    let layouts = [Layout::packed(&[len / 3, 3], &[0]), Layout::packed(&[len / 4000, 4000], &[1])];
    let (line, both) = (&Layout::packed(&[len], &[0]), [data.bytes(), &data.bytes()[4..]]);
    for pair in PAIRS.iter().filter(|it| it.type_name == "f32" && !it.is_filtered()) {
        for layout in &layouts {
            digests.add([pair.op, pair.type_name], pair.run(both[0], layout, None, isa).unwrap());
        }
        digests
            .add([pair.op, pair.type_name], pair.run_parts(both[0], line, None, &cuts(len), isa));
    }
    for op in PAIR_OPS.iter().filter(|it| it.type_name == "f32" && !it.is_masked) {
        let line = Layout::packed(&[len - 1], &[0]);
        for layouts in [Layouts::along(line.clone(), line), Layouts::table(24, 300, 1200)] {
            digests.add([op.op, op.type_name], op.run_at(both, &layouts, isa).1);
        }
    }
    digests
}

#[test]
#[ignore = "scripts/test-cpus runs it, and compares what it prints"]
fn digest() {
    let data = data(Type::of::<f32>(), 540_000, 0);
    let mut digests = POOLS[2].install(|| large(&data));
    // How threads share the work does not depend on the CPU, so an emulator leaves the other counts to the real one.
    for pool in effort(&[0, 1, 3][..], &[]).iter().map(|&at| &POOLS[at]) {
        assert_eq!(
            pool.install(|| large(&data)),
            digests,
            "on {} threads",
            pool.current_num_threads()
        );
    }

    let types = [
        ("f16", Type::of::<f16>()),
        ("bf16", Type::of::<bf16>()),
        ("f32", Type::of::<f32>()),
        ("f64", Type::of::<f64>()),
        ("complex_f32", Type::of::<Complex32>()),
        ("complex_f64", Type::of::<Complex64>()),
    ];
    for flavour in 0..3 {
        for (type_name, element) in types {
            add_small(&mut digests, element, type_name, flavour);
        }
        add_broadcasts(&mut digests, flavour);
    }
    add_quantiles(&mut digests);
    println!("\nisa {}", Isa::detect());
    for (name, digest) in digests.0 {
        let arithmetic = if fuses(name[0]) { "fused" } else { "plain" };
        println!("digest {arithmetic} {} {digest:016x}", name.join(" "));
    }
}
