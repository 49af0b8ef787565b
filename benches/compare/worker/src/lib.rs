//! One contender on one case, as a process that `driver/contenders.py` steers.
//!
//! It gets the case as JSON in its first argument. It writes each way's results as `f64` to a file, and
//! prints the ways' names. Then for each line `[WAY, WARM_UPS, CALLS]`, it prints the seconds of those calls.

use std::hint::black_box;
use std::path::PathBuf;
use std::time::Instant;

use bytemuck::Pod;
use serde::Deserialize;

#[derive(Clone, Copy, Deserialize, PartialEq)]
pub enum Family {
    Axes,
    Slices,
    Pair,
    AllPairs,
    Nearest,
    Broadcast,
    Normalize,
    Many,
    Tuple,
    Groups,
    Bags,
    Among,
    Scan,
    Windows,
    Select,
    Pipeline,
}

/// How a case sees its first input.
#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum Arrangement {
    Plain,
    Transposed,
    Reversed,
    Cropped,
    EverySecond,
}

/// The length of each axis of a cropped input.
pub const CROP: usize = 1000;
/// The `eps` of a norm.
pub const EPS: f64 = 1e-5;
/// How many of the nearest are kept.
pub const NEAREST: usize = 10;

/// A row-major array in a file.
#[derive(Deserialize)]
pub struct Input {
    file: PathBuf,
    pub element: String,
    pub shape: Vec<usize>,
}

impl Input {
    pub fn to_vec<T: Pod>(&self) -> Vec<T> {
        bytemuck::pod_collect_to_vec(&std::fs::read(&self.file).expect("the driver wrote it"))
    }

    pub fn read<T: Pod>(&self) -> &'static [T] {
        self.to_vec().leak()
    }

    pub fn flags(&self) -> &'static [bool] {
        Vec::from_iter(self.to_vec::<u8>().into_iter().map(|byte| byte != 0)).leak()
    }
}

#[derive(Deserialize)]
pub struct Case {
    pub contender: String,
    pub threads: usize,
    pub family: Family,
    pub op: String,
    /// The second is the other operand, a mask, the offsets of the slices, labels or a scale. A third is weights, a shift,
    /// ids or flags.
    pub inputs: Vec<Input>,
    pub axes: Vec<usize>,
    pub arrangement: Arrangement,
    /// How many groups or clusters there are; or how many bags, and the ids in each.
    pub parts: Vec<usize>,
    /// The length of trailing windows.
    pub window: usize,
    /// How many of the largest are kept.
    pub kept: usize,
    /// The bytes that the case reads, and those of lanefold's results.
    pub traffic: [usize; 2],
    pub result_shape: Vec<usize>,
    folder: PathBuf,
}

impl Case {
    /// The family, the op and the first input's type, to match on.
    pub fn kind(&self) -> (Family, &str, &str) {
        (self.family, &self.op, &self.inputs[0].element)
    }

    pub fn reduces_all_axes(&self) -> bool {
        self.axes.len() == self.inputs[0].shape.len()
    }

    /// The two ends of each slice.
    pub fn slices(&self) -> impl Iterator<Item = std::ops::Range<usize>> + Clone + use<> {
        self.inputs[1].read::<usize>().windows(2).map(|ends| ends[0]..ends[1])
    }
}

/// One way to compute a case. A contender may offer several, and its fastest right one counts.
pub struct Way {
    name: &'static str,
    results: Vec<f64>,
    repeat: Box<dyn FnMut(u64)>,
}

impl Way {
    /// A call that returns its results. `read` lists them in row-major order, outside the timing.
    pub fn new<R>(
        name: &'static str,
        mut call: impl FnMut() -> R + 'static,
        read: impl FnOnce(R) -> Vec<f64>,
    ) -> Self {
        let results = read(call());
        let repeat = move |calls| (0..calls).for_each(|_| drop(black_box(black_box(&mut call)())));
        Self { name, results, repeat: Box::new(repeat) }
    }

    /// A call that writes to a given output.
    pub fn writing<Out: 'static>(
        name: &'static str,
        mut output: Out,
        mut call: impl FnMut(&mut Out) + 'static,
        read: impl FnOnce(&Out) -> Vec<f64>,
    ) -> Self {
        call(&mut output);
        let results = read(&output);
        Self { results, ..Self::new(name, move || call(black_box(&mut output)), |()| Vec::new()) }
    }
}

/// A result that is a number or a pair of them, or a list of either.
pub trait Numbers {
    fn numbers(self) -> Vec<f64>;
}

macro_rules! numbers {
    ($($type:ty)*) => {$(
        impl Numbers for $type {
            fn numbers(self) -> Vec<f64> {
                vec![self as f64]
            }
        }
    )*};
}

numbers!(u8 u32 u64 usize i8 i16 i32 i64 f32 f64);

impl<A: Numbers, B: Numbers> Numbers for (A, B) {
    fn numbers(self) -> Vec<f64> {
        [self.0.numbers(), self.1.numbers()].concat()
    }
}

impl<T: Numbers> Numbers for Vec<T> {
    fn numbers(self) -> Vec<f64> {
        self.into_iter().flat_map(T::numbers).collect()
    }
}

/// [`Way::new`], for results that need no reader of their own.
pub fn way<R: Numbers>(name: &'static str, call: impl FnMut() -> R + 'static) -> Way {
    Way::new(name, call, R::numbers)
}

/// Runs the process. `prepare` gives no ways for a case that the contender cannot compute.
pub fn serve(prepare: impl FnOnce(&'static Case) -> Vec<Way>) {
    let json = std::env::args().nth(1).expect("run this through scripts/compare");
    let case: &Case = Box::leak(serde_json::from_str(&json).expect("the driver's case"));
    let mut ways = prepare(case);
    for (number, way) in ways.iter_mut().enumerate() {
        let file = case.folder.join(format!("{}.{number}", case.contender));
        std::fs::write(file, bytemuck::cast_slice(&std::mem::take(&mut way.results)))
            .expect("room for the results");
    }
    println!("{}", serde_json::json!(Vec::from_iter(ways.iter().map(|way| way.name))));

    for line in std::io::stdin().lines().map_while(Result::ok) {
        let (number, warm_ups, calls): (usize, u64, u64) =
            serde_json::from_str(&line).expect("the driver's request");
        (ways[number].repeat)(warm_ups);
        let start = Instant::now();
        (ways[number].repeat)(calls);
        println!("{:e}", start.elapsed().as_secs_f64());
    }
}
