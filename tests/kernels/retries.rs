//! Results that need a retry, beside those that only look as if they did: rows of zeros, infinities and NaN.

use crate::cuts::Cuts;
use crate::harness::effort;
use crate::layout::Layout;
use crate::masks::mix;
use crate::pairs::{PAIRS, Pair};
use crate::two_inputs::layouts::Layouts;
use crate::two_inputs::ops::{PAIR_OPS, PairOp};
use crate::values::{Data, Type, Value};

#[derive(Clone, Copy)]
enum Row {
    Ordinary,
    Zeros,
    /// Ordinary, but for one element.
    With(f64),
    Huge,
    Tiny,
    /// Its squares round to 0, so it looks just like zeros.
    Vanishing,
}

const HARMLESS: [Row; 5] = [
    Row::Ordinary,
    Row::Zeros,
    Row::With(f64::NAN),
    Row::With(f64::INFINITY),
    Row::With(f64::NEG_INFINITY),
];
const OUT_OF_RANGE: [Row; 3] = [Row::Huge, Row::Tiny, Row::Vanishing];

impl Row {
    /// About one row in `period` is out of range, or none if that is 0.
    fn number(number: usize, period: usize) -> Self {
        match mix(number).checked_rem(period) {
            Some(0) => OUT_OF_RANGE[mix(number + 1) % OUT_OF_RANGE.len()],
            _ => HARMLESS[number % HARMLESS.len()],
        }
    }

    fn value(self, element: Type, [number, column, len]: [usize; 3]) -> Value {
        let (x, largest) =
            (0.5 + mix(number * len + column) as f64 / 2f64.powi(32), element.largest.float());
        let part = match self {
            Self::Zeros => 0.0,
            Self::With(special) if column == number % len => special,
            Self::Ordinary | Self::With(_) => x,
            Self::Huge => x * largest / 2.0,
            Self::Tiny => x * largest.powf(-0.55),
            Self::Vanishing => x * largest.powf(-0.8),
        };
        Value::Complex(part, part / 2.0)
    }
}

/// `rows` rows of `len`, from row number `first` on.
fn rows(element: Type, [first, rows, len]: [usize; 3], period: usize) -> Data {
    Data::new(element, rows * len, |at| {
        let number = first + at / len;
        Row::number(number, period).value(element, [number, at % len, len])
    })
}

/// The same, transposed.
fn columns(element: Type, [rows, len]: [usize; 2], period: usize) -> Data {
    Data::new(element, rows * len, |at| {
        Row::number(at % rows, period).value(element, [at % rows, at / rows, len])
    })
}

fn may_retry(op: &str, element: Type) -> bool {
    let ops = ["Mean", "Var", "Std", "L2Norm", "LpNorm", "Euclidean", "Cosine", "Jaccard"];
    !element.is_integer() && ops.iter().any(|name| op.starts_with(name))
}

fn periods() -> &'static [usize] {
    effort(&[0, 1, 3, 90], &[3])
}

#[test]
fn only_the_right_results_are_replaced() {
    for pair in PAIRS.iter().filter(|it| may_retry(it.op, it.element)) {
        for &period in periods() {
            for [count, len] in
                effort(&[[700, 3], [600, 20], [40, 150], [7, 2500]][..], &[[70, 3], [9, 70]])
                    .iter()
                    .copied()
            {
                let data = &rows(pair.element, [0, count, len], period);
                pair.check(data, &Layout::packed(&[count, len], &[1]));
                let cuts = &Cuts::offsets((0..=count).map(|row| row * len));
                pair.check_parts(data, &Layout::packed(&[count * len], &[0]), cuts);

                let (data, layout) = (
                    &columns(pair.element, [count, len], period),
                    &Layout::packed(&[len, count], &[0]),
                );
                pair.check(data, layout);
                pair.check_parts(data, layout, &Cuts::offsets([0, 1, len / 2, len]));
            }
        }
    }
}

/// The CPU's flags are read once for many such slices, and may have been raised by any of them.
#[test]
fn only_the_right_slices_of_narrow_rows_are_replaced() {
    let (pair, count, height) = (Pair::named("Mean", "f32"), effort(700, 60), 6);
    for (&period, width) in periods().iter().flat_map(|it| [2, 3, 4, 9].map(|width| (it, width))) {
        let data = &rows(pair.element, [0, count, height * width], period);
        let cuts = &Cuts::offsets((0..=count).map(|slice| slice * height));
        pair.check_parts(data, &Layout::packed(&[count * height, width], &[0]), cuts);
    }
}

/// The retry reads `f32` where it lies, in shorter rounds than its op's. It must still follow the op's blocks.
#[test]
fn a_small_cosine_distance_has_the_same_bits_on_any_thread() {
    let op = PairOp::named("CosineDistance", "f32");
    for len in effort(&[5000, (1 << 19) + 20, (1 << 19) + 2048 + 31][..], &[2068]) {
        let [x, y] = &[0, *len].map(|seed| {
            Data::new(op.element, *len, |at| Value::Float(1e3 + mix(seed + at) as f64 / 2e9))
        });
        for stride in [1, -1] {
            let layout = Layout::strided(&[*len], &[stride], &[0]);
            op.check_threads([x, y], &Layouts::along(layout.clone(), layout));
        }
    }
}

/// Whether a total stands depends on its neighbours, and on which thread folds them. Its result must not.
#[test]
fn a_total_that_stands_gives_the_result_of_its_retry() {
    for pair in PAIRS.iter().filter(|it| may_retry(it.op, it.element) && !it.is_masked) {
        for len in [3, 70] {
            let alone = rows(pair.element, [0, 10, len], 0);
            let expected = pair.check(&alone, &Layout::packed(&[10, len], &[1]));
            let beside = Data::new(pair.element, 13 * len, |at| match (at / len).checked_sub(10) {
                Some(number) => OUT_OF_RANGE[number].value(pair.element, [number, at % len, len]),
                None => alone.values[at],
            });
            let found = pair.check(&beside, &Layout::packed(&[13, len], &[1]));
            assert_eq!(found[..expected.len()], expected, "{pair}");
        }
    }
}

/// Threads are the same under an emulator, which would take long over so many elements.
#[test]
fn an_underflow_on_any_thread_counts() {
    let (pair, len) = (Pair::named("L2Norm", "f32"), 1 << 20);
    for place in effort(&[0, len / 3, len - 1][..], &[]) {
        let data =
            Data::new(pair.element, len, |at| Value::Float(if at == *place { 1e-30 } else { 0.0 }));
        let results = pair.check_threads(&data, &Layout::packed(&[len], &[0]));
        assert_eq!(results, [Value::Float(1e-30f32.into())]);
    }
}

#[test]
fn only_the_right_pairs_are_replaced() {
    for op in PAIR_OPS.iter().filter(|it| may_retry(it.op, it.element) && !it.is_masked) {
        for &period in periods() {
            // These have several strips, several tiles, and several blocks.
            for [height, width, len] in
                effort(&[[50, 130, 3], [7, 600, 5], [7, 20, 600]][..], &[[7, 40, 3]])
                    .iter()
                    .copied()
            {
                let y = &rows(op.element, [0, width, len], period);
                for own_period in [0, period] {
                    let x = &rows(op.element, [3, height, len], own_period);
                    op.check([x, y], &Layouts::table(height, width, len));
                    op.check([y, x], &Layouts::table(width, height, len));
                }
                let (x, layout) = (
                    &rows(op.element, [1, width, len], period),
                    Layout::packed(&[width, len], &[1]),
                );
                op.check([x, y], &Layouts::along(layout.clone(), layout));
            }
        }
    }
}
