//! Checks what any op of `normalize` gives for any type.

use lanefold::Isa;

use super::ops::{Factor, LineOp, Request, Results, Target, places};
use super::oracle::{expect, judge};
use crate::harness::{ISAS, POOLS, agrees};
use crate::layout::{Layout, offsets};
use crate::masks::{Mask, mix};
use crate::values::{Data, Value};

/// The scale and the shift that `seed` picks: either, both or neither, along any of the axes.
fn factors(layout: &Layout, seed: usize) -> [Option<Factor>; 2] {
    [1, 2].map(|bit| {
        let is_along = |axis: usize| match mix(seed + bit) % 4 {
            0 => mix(seed + bit + axis).is_multiple_of(2),
            _ => layout.reduced[axis],
        };
        (seed & bit != 0).then(|| {
            let lengths =
                (0..).zip(&layout.shape).map(|(axis, &len)| if is_along(axis) { len } else { 1 });
            let mut own = Layout::packed(&Vec::from_iter(lengths), &[]);
            (0..own.shape.len())
                .filter(|&axis| !is_along(axis))
                .for_each(|axis| own.strides[axis] = 0);
            let layout = Layout { strides: own.strides, ..layout.clone() };
            let values =
                (0..layout.span()).map(|at| (mix(at + bit) % 4001) as f32 / 1000.0 - 2.0005);
            Factor { values: values.collect(), layout }
        })
    })
}

impl LineOp {
    /// Has `work` make a call whose scale and shift follow from `seed`. They are absent if it is 0.
    pub fn with_request<R>(
        &self,
        bytes: &[u8],
        layout: &Layout,
        seed: usize,
        work: impl FnOnce(Request<'_>) -> R,
    ) -> R {
        let scale_and_shift = &factors(layout, if self.op == "QuantizeI8" { 0 } else { seed });
        let (mask, eps, isa) = (self.is_masked.then(|| Mask::new(layout)), self.eps, Isa::detect());
        work(Request {
            bytes,
            layout,
            mask: mask.as_ref(),
            scale_and_shift,
            target: Target::New,
            eps,
            isa,
        })
    }

    /// Checks every result and statistic against the oracle, on each instruction set, and in each kind of output.
    /// Returns those of the best.
    pub fn check(&self, data: &Data, layout: &Layout, seed: usize) -> Results {
        self.with_request(data.bytes(), layout, seed, |request| {
            let best = (self.run)(&request);
            self.judge(&best, &data.values, &request);
            for &isa in ISAS.iter().filter(|&&isa| isa != Isa::detect()) {
                let other = (self.run)(&Request { isa, ..request });
                if other != best {
                    assert!(!agrees(self.op, isa), "{isa} differs: {self}, {layout:?}");
                    self.judge(&other, &data.values, &request);
                }
            }
            let given = (self.run)(&Request { target: Target::Given, ..request });
            assert!(given[0] == best[0], "a given output differs: {self}, {layout:?}");
            let zeros = &mut vec![0u8; layout.span()];
            if lanefold::ViewMut::strided(zeros, &layout.shape, &layout.strides, layout.offset())
                .is_ok()
            {
                let in_place = (self.run)(&Request { target: Target::InPlace, ..request });
                assert!(in_place == best, "the call in place differs: {self}, {layout:?}");
            }
            best
        })
    }

    /// As `check`, and the same on 1, 2, 3 and 8 threads.
    pub fn check_threads(&self, data: &Data, layout: &Layout, seed: usize) {
        let results = self.check(data, layout, seed);
        for pool in POOLS.iter() {
            let again = pool
                .install(|| self.with_request(data.bytes(), layout, seed, |it| (self.run)(&it)));
            assert!(
                again == results,
                "{} threads differ: {self}, {layout:?}",
                pool.current_num_threads()
            );
        }
    }

    fn judge(&self, [results, statistics]: &Results, values: &[Value], request: &Request<'_>) {
        let layout = request.layout;
        let elements = Vec::from_iter(places(layout).into_iter().map(|at| values[at]));
        let flags = request.mask.map(|mask| {
            let first = mask.layout.offset() as isize;
            Vec::from_iter(places(&mask.layout).into_iter().map(|at| mask.at(at as isize - first)))
        });
        let factors = request
            .scale_and_shift
            .each_ref()
            .map(|it| it.as_ref().map(|it| (&it.values, places(&it.layout))));
        let packed =
            Layout { reduced: layout.reduced.clone(), ..Layout::packed(&layout.shape, &[]) };
        let [firsts, within] = [false, true].map(|reduced| offsets(&packed.axes(reduced)));
        let width = 1 + usize::from(self.op == "LayerNorm");
        assert_eq!((results.len(), statistics.len()), (elements.len(), width * firsts.len()));

        for (first, statistic) in firsts.into_iter().zip(statistics.chunks(width)) {
            let mut line = Vec::from_iter(within.iter().map(|at| (first + at) as usize));
            line.retain(|&at| {
                let left_out = match self.op {
                    _ if flags.as_ref().is_none_or(|it| it[at])
                        && !(self.skips_nan && elements[at].is_nan()) =>
                    {
                        return true;
                    }
                    "QuantizeI8" => 0.0,
                    _ if flags.as_ref().is_none_or(|it| it[at]) => f64::NAN,
                    "LogSoftmax" => f64::NEG_INFINITY,
                    _ => 0.0,
                };
                assert_eq!(
                    Value::Float(results[at].float()),
                    Value::Float(left_out),
                    "{at}: {self}, {layout:?}"
                );
                false
            });
            let terms = &Vec::from_iter(line.iter().map(|&at| elements[at]));
            let start = &terms[..terms.len().min(8)];
            let expected = expect(self, terms, statistic).unwrap_or_else(|expected| {
                panic!("the statistic of {start:?} is {statistic:?}, expected {expected}: {self}, {layout:?}")
            });
            for (at, expected) in line.into_iter().zip(expected) {
                let factor = |number: usize| {
                    factors[number].as_ref().map(|(values, places)| values[places[at]].into())
                };
                let (both, result) =
                    ([factor(0).unwrap_or(1.0), factor(1).unwrap_or(0.0)], results[at].float());
                if let Err(expected) = judge(self, expected, both, result) {
                    let x = elements[at];
                    panic!(
                        "result {at} for {x:?} of {start:?} is {result:e}, expected {expected}: {self}, {layout:?}"
                    );
                }
            }
        }
    }
}
