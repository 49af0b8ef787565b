//! Checks what any op gives for any type.

use std::sync::LazyLock;

use lanefold::{Element, Error, Input, Isa, Reduction, op, reduce};
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::layout::{Layout, offsets};
use crate::masks::Mask;
use crate::pairs::{Pair, Results};
use crate::values::{Data, Outcome, Value};
use crate::{model, oracle};

/// `full` natively, and `emulated` where `scripts/test-isa` says that an emulator runs the tests.
pub fn effort<T>(full: T, emulated: T) -> T {
    if std::env::var_os("LANEFOLD_TEST_EMULATED").is_some() { emulated } else { full }
}

/// Every instruction set that can run here, or only the one that `scripts/test-isa` is testing.
pub static ISAS: LazyLock<Vec<Isa>> = LazyLock::new(|| match std::env::var("LANEFOLD_TEST_ISA") {
    Ok(expected) => {
        assert_eq!(Isa::detect().to_string(), expected, "the wrong instruction set is in use");
        vec![Isa::detect()]
    }
    Err(_) => Isa::ALL.iter().copied().filter(|isa| isa.is_available()).collect(),
});

pub static POOLS: LazyLock<[ThreadPool; 4]> = LazyLock::new(|| {
    [1, 2, 3, 8].map(|threads| ThreadPoolBuilder::new().num_threads(threads).build().unwrap())
});

#[test]
fn each_isa_under_test_is_the_one_that_runs() {
    assert!(ISAS.contains(&Isa::detect()));
    for &isa in ISAS.iter() {
        let plan = reduce(op::Sum, &[0f32; 100]).isa(isa).to_string();
        assert!(plan.contains(&format!("isa:     {isa}\n")), "{plan}");
    }
}

/// Whether an op fuses multiplies with adds, which the baseline cannot.
pub fn fuses(op: &str) -> bool {
    let names = "Var Std LogSumExp Dot Euclidean Cosine Skewness Kurtosis Weighted Covariance Correlation \
                 Softmax LayerNorm RmsNorm UnitLength";
    names.split_whitespace().any(|name| op.contains(name))
}

/// Whether `isa` must give the bits of the best instruction set.
pub fn agrees(op: &str, isa: Isa) -> bool {
    !fuses(op) || (isa == Isa::Baseline) == (Isa::detect() == Isa::Baseline)
}

/// The results over `axes`, which must be the same on every instruction set that agrees.
pub fn over<O, T>(op: O, input: &impl Input<Elem = T>, axes: &[isize]) -> Vec<O::Output>
where
    O: Reduction<T, Output: Outcome>,
    T: Element,
{
    let mut each = ISAS
        .iter()
        .filter(|&&isa| agrees(&format!("{op:?}"), isa))
        .map(|&isa| reduce(op, input).axes(axes).isa(isa).run().unwrap().into_vec());
    let first = each.next().unwrap();
    for other in each {
        assert!(
            other.iter().flat_map(|it| it.values()).eq(first.iter().flat_map(|it| it.values()))
        );
    }
    first
}

impl Pair {
    /// Checks every result against the oracle, and its bits against the model, on each instruction
    /// set. Returns the results of the best.
    pub fn check(&self, data: &Data, layout: &Layout) -> Vec<Value> {
        self.check_at(data.bytes(), &data.values, layout)
    }

    /// As `check`, for `values` that are stored in `bytes`.
    pub fn check_at(&self, bytes: &[u8], values: &[Value], layout: &Layout) -> Vec<Value> {
        let mask = self.mask(layout);
        let run = |isa| self.run(bytes, layout, mask.as_ref(), isa);
        let results = self.judge(run(Isa::detect()), values, layout, mask.as_ref(), Isa::detect());
        for &isa in ISAS.iter().filter(|&&isa| isa != Isa::detect()) {
            if agrees(self.op, isa) {
                assert!(
                    run(isa).unwrap_or_default() == results,
                    "{isa} differs: {self}, {layout:?}"
                );
            } else {
                self.judge(run(isa), values, layout, mask.as_ref(), isa);
            }
        }
        results
    }

    fn judge(
        &self,
        outcome: Results,
        values: &[Value],
        layout: &Layout,
        mask: Option<&Mask>,
        isa: Isa,
    ) -> Vec<Value> {
        let within = offsets(&layout.axes(true));
        if within.is_empty() && !oracle::has_empty_result(self.op) {
            assert!(matches!(outcome, Err(Error::Empty { .. })), "{self}, {layout:?}");
            return Vec::new();
        }
        let (results, firsts) = (outcome.unwrap(), offsets(&layout.axes(false)));
        let width = self.values_per_result();
        assert_eq!(results.len(), width * firsts.len(), "{self}, {layout:?}");

        let flags = mask.map(|mask| {
            (mask, offsets(&mask.layout.axes(false)), offsets(&mask.layout.axes(true)))
        });
        let order = model::Order::new(self, layout, isa);
        let (offset, mut terms, mut indices) = (layout.offset() as isize, Vec::new(), Vec::new());
        for (number, (result, first)) in results.chunks(width).zip(firsts).enumerate() {
            terms.clear();
            indices.clear();
            for (index, at) in within.iter().enumerate() {
                let term = values[(offset + first + at) as usize];
                let is_flagged = flags
                    .as_ref()
                    .is_none_or(|(mask, firsts, within)| mask.at(firsts[number] + within[index]));
                if is_flagged && !(self.skips_nan && term.is_nan()) {
                    terms.push(term);
                    indices.push(index);
                }
            }
            if let Err(expected) = oracle::judge(self, &terms, &indices, result) {
                panic!("result {number} is {result:?}, expected {expected}: {self}, {layout:?}");
            }
            if let Some(bits) =
                order.as_ref().and_then(|order| order.reduce(values, offset + first))
            {
                assert_eq!(
                    result[width - 1],
                    bits,
                    "the bits of result {number}: {self}, {layout:?}"
                );
            }
        }
        results
    }

    /// As `check`, and the same on 1, 2, 3 and 8 threads.
    pub fn check_threads(&self, data: &Data, layout: &Layout) -> Vec<Value> {
        let (results, mask) = (self.check(data, layout), self.mask(layout));
        for (pool, &isa) in
            POOLS.iter().zip(ISAS.iter().filter(|&&isa| agrees(self.op, isa)).cycle())
        {
            let again =
                pool.install(|| self.run(data.bytes(), layout, mask.as_ref(), isa)).unwrap();
            let threads = pool.current_num_threads();
            assert!(again == results, "{threads} threads on {isa} differ: {self}, {layout:?}");
        }
        results
    }
}
