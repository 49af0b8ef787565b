//! The whole jobs, each along one axis: lanefold's call, and the plain loop that a user would write for it.

use std::cell::RefCell;
use std::hint::black_box;

use lanefold::op::SkipNan;
use lanefold::{
    Aggregate, Groups, Normalization, Reduction, Windows, normalize, op, reduce, reduce_groups,
    reduce_windows, scan, select,
};

use crate::calls::{Case, Routine, into_output, run};
use crate::draw::Random;
use crate::layout::Layout;
use crate::plain::walk;

const EPS: f32 = 1e-5;

/// The folds that groups, scans and windows are tried with.
#[derive(Clone, Copy, Debug)]
pub enum Fold {
    Sum,
    Max,
    Var,
    MeanOfNumbers,
}

#[derive(Clone, Copy, Debug)]
pub enum Job {
    Softmax,
    LayerNorm,
    /// How many groups there are. The labels are random.
    Groups(Fold, usize),
    Scan(Fold),
    /// The length of trailing windows.
    Windows(Fold, usize),
    Median,
    MovingMedian(usize),
    Largest(usize),
}

impl Job {
    /// The results for a line of `len` elements.
    pub fn results(self, len: usize) -> usize {
        match self {
            Self::Groups(_, count) | Self::Largest(count) => count,
            Self::Median => 1,
            _ => len,
        }
    }

    /// Each of the largest comes with its index.
    pub fn result_bytes(self) -> usize {
        if let Self::Largest(_) = self { 12 } else { 4 }
    }
}

impl Case {
    fn axis(&self) -> isize {
        self.axes[0] as isize
    }

    fn labels(&self, count: usize) -> Vec<usize> {
        let random = &mut Random(0);
        (0..self.layout.shape[self.axes[0]]).map(|_| random.below(count)).collect()
    }

    pub fn job_routine(&self, job: Job) -> Routine {
        let (layout, data, axis) = (self.layout.clone(), self.data(0), self.axis());
        match job {
            Job::Softmax => self.normalized(op::Softmax),
            Job::LayerNorm => self.normalized(op::LayerNorm { eps: EPS.into() }),
            Job::Groups(fold, _) | Job::Scan(fold) | Job::Windows(fold, _) => match fold {
                Fold::Sum => self.folded(op::Sum, job),
                Fold::Max => self.folded(op::Max, job),
                Fold::Var => self.folded(op::Var { ddof: 0 }, job),
                Fold::MeanOfNumbers => self.folded(SkipNan(op::Mean), job),
            },
            Job::Median => into_output(move |output| {
                run!(reduce(op::Median, &layout.view(&data)).axis(axis), output)
            }),
            Job::MovingMedian(len) => self.moving(op::Median, len),
            Job::Largest(count) => Box::new(move || {
                black_box(select(&layout.view(&data)).axis(axis).serial().largest(count).unwrap());
            }),
        }
    }

    fn normalized(&self, op: impl Normalization<f32>) -> Routine {
        let (layout, data, axis) = (self.layout.clone(), self.data(0), self.axis());
        into_output(move |output| run!(normalize(op, &layout.view(&data)).axis(axis), output))
    }

    fn moving(&self, op: impl Aggregate<f32>, len: usize) -> Routine {
        let (layout, data, axis) = (self.layout.clone(), self.data(0), self.axis());
        into_output(move |output| {
            run!(reduce_windows(op, &layout.view(&data), axis, Windows::trailing(len)), output)
        })
    }

    fn folded(&self, op: impl Reduction<f32>, job: Job) -> Routine {
        let (layout, data, axis) = (self.layout.clone(), self.data(0), self.axis());
        match job {
            Job::Windows(_, len) => self.moving(op, len),
            Job::Groups(_, count) => {
                let labels = self.labels(count);
                into_output(move |output| {
                    let groups = Groups::labels(&labels, count);
                    run!(reduce_groups(op, &layout.view(&data), axis, groups), output)
                })
            }
            _ => into_output(move |output| run!(scan(op, &layout.view(&data), axis), output)),
        }
    }

    /// Layouts are tried only with the jobs that have one.
    pub fn plain_job_routine(&self, job: Job) -> Routine {
        match job {
            Job::Softmax => self.each_line(job, |line, results| {
                let max = line.iter().fold(f32::MIN, |max, &x| max.max(x));
                results.iter_mut().zip(line).for_each(|(to, x)| *to = (*x - max).exp());
                let share = 1.0 / results.iter().sum::<f32>();
                results.iter_mut().for_each(|it| *it *= share);
            }),
            Job::LayerNorm => self.each_line(job, |line, results| {
                let len = line.len() as f32;
                let mean = line.iter().sum::<f32>() / len;
                let variance = line.iter().map(|x| (x - mean).powi(2)).sum::<f32>() / len;
                let factor = 1.0 / (variance + EPS).sqrt();
                results.iter_mut().zip(line).for_each(|(to, x)| *to = (*x - mean) * factor);
            }),
            Job::Groups(Fold::Sum, count) => {
                let labels = self.labels(count);
                self.each_line(job, move |line, sums| {
                    sums.fill(0.0);
                    labels.iter().zip(line).for_each(|(&label, x)| sums[label] += *x);
                })
            }
            Job::Scan(Fold::Sum) => self.running_sums(job, usize::MAX),
            Job::Windows(Fold::Sum, len) => self.running_sums(job, len),
            Job::Median => self.each_line(job, |line, results| {
                results[0] = *line.select_nth_unstable_by(line.len() / 2, f32::total_cmp).1;
            }),
            Job::Largest(count) => self.each_line(job, move |line, results| {
                line.select_nth_unstable_by(count - 1, |a, b| b.total_cmp(a));
                results.copy_from_slice(&line[..count]);
                results.sort_unstable_by(|a, b| b.total_cmp(a));
            }),
            _ => unreachable!("{job:?} has no plain loop"),
        }
    }

    /// This is the quickest way to a moving sum, though its errors pile up.
    fn running_sums(&self, job: Job, window: usize) -> Routine {
        self.each_line(job, move |line, results| {
            let mut sum = 0.0;
            for (at, result) in results.iter_mut().enumerate() {
                sum += line[at] - at.checked_sub(window).map_or(0.0, |old| line[old]);
                *result = sum;
            }
        })
    }

    /// Copies each line, has `work` find its results, and copies those to a row-major output.
    fn each_line(&self, job: Job, work: impl Fn(&mut [f32], &mut [f32]) + 'static) -> Routine {
        let (data, axis) = (self.data(0), self.axes[0]);
        let (len, stride) = (self.layout.shape[axis], self.layout.strides[axis]);
        let mut shape = self.layout.shape.clone();
        shape[axis] = job.results(len);
        let (packed, mut firsts) = (Layout::packed(&shape), self.layout.clone());
        firsts.shape[axis] = 1;
        let offset = self.layout.offset() - firsts.offset();
        let buffers = RefCell::new([len, shape[axis], packed.size()].map(|len| vec![0.0; len]));
        Box::new(move || {
            let [line, results, output] = &mut *black_box(&buffers).borrow_mut();
            walk(&firsts, [&packed.strides; 2], |from, to, _| {
                for (at, x) in line.iter_mut().enumerate() {
                    *x = data[(offset + from).wrapping_add_signed(at as isize * stride)];
                }
                work(line, results);
                let places = output[to..].iter_mut().step_by(packed.strides[axis] as usize);
                places.zip(&*results).for_each(|(place, result)| *place = *result);
            });
        })
    }
}
