//! Checks what any pair op gives for any type.

use lanefold::{Error, Isa};

use super::layouts::{Layouts, Meetings};
use super::ops::{Outcome, PairOp, Request};
use super::oracle;
use crate::harness::{ISAS, POOLS, agrees};
use crate::masks::Mask;
use crate::values::{Data, Value};

impl PairOp {
    pub fn run_at(&self, bytes: [&[u8]; 2], layouts: &Layouts, isa: Isa) -> Outcome {
        self.try_at(bytes, layouts, isa).unwrap()
    }

    pub fn try_at(&self, bytes: [&[u8]; 2], layouts: &Layouts, isa: Isa) -> Result<Outcome, Error> {
        let (inputs, all_pairs) =
            ([0, 1].map(|side| (bytes[side], &layouts.inputs[side])), layouts.all_pairs);
        let mask = self.mask(layouts);
        self.run(&Request {
            inputs,
            axes: &layouts.axes(),
            all_pairs,
            mask: mask.as_ref(),
            isa,
            eps: self.eps,
            wraps: self.wraps,
        })
    }

    fn mask(&self, layouts: &Layouts) -> Option<Mask> {
        self.is_masked.then(|| Mask::new(&layouts.broadcast()[0]))
    }

    /// Checks every result against the oracle on each instruction set, and returns those of the best.
    pub fn check(&self, data: [&Data; 2], layouts: &Layouts) -> Vec<Value> {
        let run = |isa| self.run_at(data.map(Data::bytes), layouts, isa);
        let best = run(Isa::detect());
        self.judge(&best, data, layouts);
        for &isa in ISAS.iter().filter(|&&isa| isa != Isa::detect()) {
            let other = run(isa);
            if other != best {
                assert!(!agrees(self.op, isa), "{isa} differs: {self}, {layouts:?}");
                self.judge(&other, data, layouts);
            }
        }
        best.1
    }

    fn judge(&self, (shape, results): &Outcome, data: [&Data; 2], layouts: &Layouts) {
        let Meetings { shape: expected, firsts, within } = layouts.meetings();
        assert_eq!((shape, results.len()), (&expected, firsts.len()), "{self}, {layouts:?}");
        let mask = self.mask(layouts);
        let flags = mask
            .as_ref()
            .map(|it| (it, Layouts::along(it.layout.clone(), it.layout.clone()).meetings()));
        let (origins, mut terms) =
            (layouts.inputs.each_ref().map(|it| it.offset() as isize), Vec::new());
        for (number, (&result, first)) in results.iter().zip(firsts).enumerate() {
            terms.clear();
            for (index, at) in within.iter().enumerate() {
                if flags
                    .as_ref()
                    .is_none_or(|(mask, it)| mask.at(it.firsts[number][0] + it.within[index][0]))
                {
                    terms.push([0, 1].map(|side| {
                        data[side].values[(origins[side] + first[side] + at[side]) as usize]
                    }));
                }
            }
            terms.retain(|term| !(self.skips_nan && term.iter().any(|it| it.is_nan())));
            if let Err(expected) = oracle::judge(self, &terms, result) {
                panic!("result {number} is {result:?}, expected {expected}: {self}, {layouts:?}");
            }
        }
    }

    /// As `check`, and the same on 1, 2, 3 and 8 threads.
    pub fn check_threads(&self, data: [&Data; 2], layouts: &Layouts) {
        let results = self.check(data, layouts);
        for (pool, &isa) in
            POOLS.iter().zip(ISAS.iter().filter(|&&isa| agrees(self.op, isa)).cycle())
        {
            let (_, again) = pool.install(|| self.run_at(data.map(Data::bytes), layouts, isa));
            let threads = pool.current_num_threads();
            assert!(again == results, "{threads} threads on {isa} differ: {self}, {layouts:?}");
        }
    }
}
