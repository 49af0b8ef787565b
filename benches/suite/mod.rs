//! What the benchmarks share: a case, its data, and its roof.

pub mod broadcast;
pub mod cases;
pub mod fused;
pub mod groups;
mod own_op;
pub mod pairs;
pub mod roof;
mod sample;
pub mod scans;
pub mod selection;
pub mod slices;
mod statistics;

use std::cell::RefCell;
use std::fmt::Debug;
use std::hint::black_box;
use std::rc::Rc;

use lanefold::{Isa, Reduction, View, ViewMut, reduce};
pub use sample::{Sample, data};

/// Something to time.
pub type Routine = Box<dyn Fn()>;

/// A reduction, and what it is measured against. Its data is made only if it is run.
pub struct Case {
    pub name: String,
    /// The size of the input, which throughput is counted in.
    pub bytes: usize,
    /// `roof`, or the name of another library.
    pub rival: &'static str,
    /// The least that the rival's time may be, as a percentage of ours.
    #[allow(dead_code, reason = "only the benchmark `floors` judges")]
    pub floor: Option<u32>,
    pub prepare: Box<dyn Fn() -> Contest>,
}

pub struct Contest {
    /// One call on one thread, through the public API.
    pub ours: Box<dyn Fn(Isa)>,
    /// Ways to do the rival's work. The fastest counts.
    pub rivals: Vec<Routine>,
}

/// How a case sees its row-major data.
pub type Arrange<T> = for<'a> fn(View<'a, T>) -> Result<View<'a, T>, lanefold::Error>;

impl Case {
    /// `op` over `axes` of an array of `shape`, into a given output, against the roof.
    pub fn new<O: Reduction<T>, T: Sample>(
        floor: Option<u32>,
        op: O,
        shape: &[usize],
        axes: &[isize],
        (label, arrange): (&str, Arrange<T>),
    ) -> Self {
        let name = name::<T>(&op, shape, label, axes);
        let one = data::<T>(1);
        let outline = arrange(View::new(&one, &[]).unwrap().broadcast_to(shape).unwrap()).unwrap();
        let bytes = outline.shape().iter().product::<usize>() * size_of::<T>();
        let (shape, axes) = (shape.to_vec(), axes.to_vec());
        let prepare =
            Box::new(move || against_roof(op, shape.clone(), axes.clone(), arrange, bytes));
        Self { name, bytes, rival: "roof", floor, prepare }
    }
}

/// Such as `Var f32 4096x256 axes 1`. Only `LpNorm` shows its field, which changes its speed.
fn name<T>(op: &dyn Debug, shape: &[usize], label: &str, axes: &[isize]) -> String {
    let lengths: Vec<_> = shape.iter().map(usize::to_string).collect();
    let numbers: Vec<_> = axes.iter().map(isize::to_string).collect();
    let element = std::any::type_name::<T>().rsplit("::").next().unwrap();
    let op_and_type = format!("{op:?} {element}").replace(" { ddof: 0 }", "");
    format!("{op_and_type} {}{label} axes {}", lengths.join("x"), numbers.join(","))
}

/// [`Case::new`], with the floor, the op and the type first. An op that is only named is lanefold's,
/// with its default fields.
#[macro_export]
macro_rules! case {
    ($floor:expr, $op:ident, $($rest:tt)*) => {
        $crate::case!($floor, (<lanefold::op::$op>::default()), $($rest)*)
    };
    ($floor:expr, $op:expr, $type:ty, $shape:expr, $axes:expr) => {
        $crate::case!($floor, $op, $type, $shape, $axes, "", |view| Ok(view))
    };
    ($floor:expr, $op:expr, $type:ty, $shape:expr, $axes:expr, $label:literal, $arrange:expr) => {
        $crate::suite::Case::new::<_, $type>($floor.into(), $op, &$shape, &$axes[..], ($label, $arrange))
    };
}

fn against_roof<O: Reduction<T>, T: Sample>(
    op: O,
    shape: Vec<usize>,
    axes: Vec<isize>,
    arrange: Arrange<T>,
    read: usize,
) -> Contest {
    let mut data = data::<T>(shape.iter().product());
    // A product of random integers overflows, and one of ones takes the same steps.
    if reduce(op, &arrange(View::new(&data, &shape).unwrap()).unwrap())
        .axes(&axes)
        .serial()
        .run()
        .is_err()
    {
        data.fill(T::from_noise(1));
    }
    let data = Rc::new(data);
    let view = arrange(View::new(&data, &shape).unwrap()).unwrap();
    let results = reduce(op, &view).axes(&axes).serial().run().unwrap();
    let (result_shape, written) = (results.shape().to_vec(), size_of_val(results.as_slice()));
    let output = RefCell::new(results.into_vec());

    let rivals = roof::routines(&data, read, written);
    let ours = Box::new(move |isa| {
        let view = arrange(View::new(black_box(&data), &shape).unwrap()).unwrap();
        let output = &mut *output.borrow_mut();
        let mut output = ViewMut::new(output, &result_shape).unwrap();
        reduce(op, &view).axes(&axes).isa(isa).serial().run_into(&mut output).unwrap();
        black_box(&output);
    });
    Contest { ours, rivals }
}
