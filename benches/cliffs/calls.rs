//! A case, and the call of lanefold that it makes.

use std::cell::RefCell;
use std::fmt;
use std::hint::black_box;

use lanefold::{
    Array, Element, PairReduction, Reduction, Slices, View, broadcast, op, reduce,
    reduce_all_pairs, reduce_pair, reduce_slices,
};

use crate::draw::Random;
use crate::jobs::Job;
use crate::layout::Layout;
use crate::values::Values;

lanefold::reductions! {
    /// It stands for a user's op that calls `exp`.
    op SumOfExp {
        types { f32 => { lane: f32, output: f32 } }
        state = V;

        fn identity() -> State { V::zero() }
        fn step(sum: State, x: V) -> State { sum + x.exp() }
        fn merge(a: State, b: State) -> State { a + b }
        fn finish(sum: State) -> V { sum }
    }
}

/// All but one take `f32`.
#[derive(Clone, Copy, Debug)]
pub enum Op {
    Sum,
    SumOfBytes,
    Mean,
    Var,
    ArgMax,
    L2Norm,
    LogSumExp,
    SumOfExp,
}

#[derive(Clone, Copy, Debug)]
pub enum PairOp {
    Dot,
    Euclidean,
    CosineSimilarity,
    CosineDistance,
}

#[derive(Clone, Copy, Debug)]
pub enum Call {
    Reduce(Op),
    /// The least and the greatest length of a slice.
    Slices(Op, [usize; 2]),
    /// Both inputs have the layout.
    Pair(PairOp),
    /// This many rows meet all those of the layout.
    AllPairs(PairOp, usize),
    /// The same for `Euclidean`, of which only the smallest are kept.
    Nearest {
        rows: usize,
        count: usize,
    },
    /// Two row-major inputs, into an output that has the layout.
    Add,
    Job(Job),
}

#[derive(Clone)]
pub struct Case {
    pub call: Call,
    pub layout: Layout,
    pub axes: Vec<usize>,
    pub values: Values,
}

pub type Routine = Box<dyn Fn()>;

/// Runs a builder on one thread: into the array that an `Option` holds, or else into a new one that it then holds.
macro_rules! run {
    ($call:expr, $output:ident) => {
        match $output {
            Some(output) => $call.serial().run_into(&mut output.view_mut()).unwrap(),
            None => *$output = Some($call.serial().run().unwrap()),
        }
    };
}
pub(crate) use run;

impl Case {
    /// The data of input number `input`.
    pub fn data(&self, input: u64) -> Vec<f32> {
        self.values.make(self.layout.span(), *self.layout.shape.last().unwrap(), input)
    }

    pub fn bytes(&self) -> Vec<u8> {
        Vec::from_iter(self.data(0).into_iter().map(|x| (100.0 * x.abs()) as u8))
    }

    /// Where the slices start and end, if the call has any.
    pub fn offsets(&self) -> Option<Vec<usize>> {
        let Call::Slices(_, [least, most]) = self.call else { return None };
        let (len, random) = (self.layout.shape[self.axes[0]], &mut Random(0));
        let next = |&end: &usize| {
            (end < len).then(|| len.min(end + least + random.below(most - least + 1)))
        };
        Some(std::iter::successors(Some(0), next).collect())
    }

    fn signed_axes(&self) -> Vec<isize> {
        self.axes.iter().map(|&axis| axis as isize).collect()
    }

    /// One call on one thread, into an output that is made beforehand.
    pub fn routine(&self) -> Routine {
        match self.call {
            Call::Reduce(op) | Call::Slices(op, _) => match op {
                Op::Sum => self.of_one(op::Sum, self.data(0)),
                Op::SumOfBytes => self.of_one(op::Sum, self.bytes()),
                Op::Mean => self.of_one(op::Mean, self.data(0)),
                Op::Var => self.of_one(op::Var { ddof: 0 }, self.data(0)),
                Op::ArgMax => self.of_one(op::ArgMax, self.data(0)),
                Op::L2Norm => self.of_one(op::L2Norm, self.data(0)),
                Op::LogSumExp => self.of_one(op::LogSumExp, self.data(0)),
                Op::SumOfExp => self.of_one(SumOfExp, self.data(0)),
            },
            Call::Pair(op) | Call::AllPairs(op, _) => match op {
                PairOp::Dot => self.of_two(op::Dot),
                PairOp::Euclidean => self.of_two(op::Euclidean),
                PairOp::CosineSimilarity => self.of_two(op::CosineSimilarity),
                PairOp::CosineDistance => self.of_two(op::CosineDistance),
            },
            Call::Nearest { rows, count } => self.nearest(rows, count),
            Call::Add => self.add(),
            Call::Job(job) => self.job_routine(job),
        }
    }

    fn of_one<O: Reduction<T>, T: Element>(&self, op: O, data: Vec<T>) -> Routine {
        let (layout, axes, offsets) = (self.layout.clone(), self.signed_axes(), self.offsets());
        into_output(move |output| {
            let x = layout.view(&data);
            match &offsets {
                Some(offsets) => {
                    let call = reduce_slices(op, &x, axes[0], Slices::offsets(offsets));
                    run!(call, output)
                }
                None => run!(reduce(op, &x).axes(&axes), output),
            }
        })
    }

    fn of_two<O: PairReduction<f32>>(&self, op: O) -> Routine {
        let (Self { call, layout, .. }, axes) = (self.clone(), self.signed_axes());
        let [x, y] = [0, 1].map(|input| self.data(input));
        into_output(move |output| {
            let (x, y) = (layout.view(&x), layout.view(&y));
            if let Call::AllPairs(_, rows) = call {
                let x = x.slice_axis(0, ..rows, 1).unwrap();
                return run!(reduce_all_pairs(op, &x, &y), output);
            }
            run!(reduce_pair(op, &x, &y).axes(&axes), output)
        })
    }

    /// The queries are the last rows of another corpus.
    fn nearest(&self, rows: usize, count: usize) -> Routine {
        let (layout, [x, y]) = (self.layout.clone(), [0, 1].map(|input| self.data(input)));
        Box::new(move || {
            let x = layout.view(&x).slice_axis(0, layout.shape[0] - rows.., 1).unwrap();
            let y = layout.view(&y);
            black_box(reduce_all_pairs(op::Euclidean, &x, &y).serial().smallest(count).unwrap());
        })
    }

    fn add(&self) -> Routine {
        let (layout, [x, y, output]) = (self.layout.clone(), [0, 1, 2].map(|it| self.data(it)));
        let output = RefCell::new(output);
        Box::new(move || {
            let [x, y] = [&x, &y].map(|it| View::new(&it[..layout.size()], &layout.shape).unwrap());
            let output = &mut output.borrow_mut();
            broadcast(op::Add, &x, &y).serial().run_into(&mut layout.view_mut(output)).unwrap();
        })
    }

    /// The bytes of the cache lines that the call reads and writes, over those that contiguous elements take.
    pub fn traffic(&self) -> f64 {
        if let Call::Job(job) = self.call {
            let (len, size) = (self.layout.shape[self.axes[0]], self.layout.size());
            let written = |len| 2 * job.result_bytes() * job.results(len) * (size / len);
            let moved = self.cache_lines(4) * 64 + written(len);
            return moved as f64 / (4 * size + written(size)) as f64;
        }
        let (Call::Reduce(op) | Call::Slices(op, _)) = self.call else {
            return self.cache_lines(4) as f64 * 64.0 / (4 * self.layout.size()) as f64;
        };
        let (element, result) = match op {
            Op::SumOfBytes => (1, 8),
            Op::ArgMax => (4, 8),
            _ => (4, 4),
        };
        let count: usize = self.axes.iter().map(|&axis| self.layout.shape[axis]).product();
        let slices = self.offsets().map_or(1, |offsets| offsets.len() - 1);
        // A line of the output is read before it is written.
        let written = 2 * result * slices * self.layout.size() / count;
        (self.cache_lines(element) * 64 + written) as f64 / (element * self.layout.size()) as f64
    }

    /// How many cache lines hold the elements, if each has `bytes`.
    fn cache_lines(&self, bytes: usize) -> usize {
        let mut is_touched = vec![false; (self.layout.span() * bytes).div_ceil(64)];
        let others = &vec![0; self.layout.shape.len()];
        crate::plain::walk(&self.layout, [others, others], |at, _, _| {
            is_touched[at * bytes / 64] = true;
        });
        is_touched.into_iter().filter(|&it| it).count()
    }
}

pub fn into_output<R: 'static>(call: impl Fn(&mut Option<Array<R>>) + 'static) -> Routine {
    let output = RefCell::new(None);
    Box::new(move || call(black_box(&mut output.borrow_mut())))
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { call, layout: Layout { shape, strides }, axes, values } = self;
        write!(f, "{call:?} of {shape:?}")?;
        if *strides != Layout::packed(shape).strides {
            write!(f, " with strides {strides:?}")?;
        }
        if !matches!(call, Call::Add | Call::AllPairs(..) | Call::Nearest { .. }) {
            write!(f, " on axes {axes:?}")?;
        }
        if *values == Values::Random { Ok(()) } else { write!(f, ", {values:?}") }
    }
}
