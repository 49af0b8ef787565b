//! Every op of `normalize` and element type behind one signature, and a sample of them behind each filter.

use std::sync::LazyLock;

use bytemuck::{CheckedBitPattern, NoUninit};
use lanefold::{Array, Isa, View, ViewMut, normalize, normalize_in_place, op};

use crate::built::is_built;
use crate::layout::{Layout, offsets};
use crate::masks::Mask;
use crate::pairs::elements;
use crate::values::{Outcome, Sample, Type, Value};

/// One op on one element type.
#[derive(Clone, Copy)]
pub struct LineOp {
    pub op: &'static str,
    pub type_name: &'static str,
    pub element: Type,
    pub eps: f64,
    pub skips_nan: bool,
    pub is_masked: bool,
    pub run: fn(&Request<'_>) -> Results,
}

/// Where the results go.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target {
    New,
    /// An output whose axes lie in the opposite order, with gaps. There are no statistics.
    Given,
    /// A copy of the input. An op that has no such form makes a new array.
    InPlace,
}

/// A scale or a shift. Its layout has the input's shape.
pub struct Factor {
    pub values: Vec<f32>,
    pub layout: Layout,
}

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub bytes: &'a [u8],
    pub layout: &'a Layout,
    pub mask: Option<&'a Mask>,
    pub scale_and_shift: &'a [Option<Factor>; 2],
    pub target: Target,
    pub eps: f64,
    pub isa: Isa,
}

/// The results and the statistics, in row-major order.
pub type Results = [Vec<Value>; 2];

fn view<'a, T>(elements: &'a [T], layout: &Layout) -> View<'a, T> {
    View::strided(elements, &layout.shape, &layout.strides, layout.offset()).unwrap()
}

/// The index of every element, in row-major order.
pub fn places(layout: &Layout) -> Vec<usize> {
    let axes = Vec::from_iter(layout.shape.iter().copied().zip(layout.strides.iter().copied()));
    offsets(&axes).into_iter().map(|it| layout.offset().wrapping_add_signed(it)).collect()
}

#[inline(never)]
fn values<R: Outcome>(array: &Array<R>) -> Vec<Value> {
    array.as_slice().iter().flat_map(|it| it.values()).collect()
}

/// What `write` puts in `elements` at the places of `layout`. It must leave the rest alone.
#[inline(never)]
fn written<T: Sample>(
    mut elements: Vec<T>,
    layout: &Layout,
    write: &mut dyn FnMut(ViewMut<'_, T>),
) -> Vec<Value> {
    let before = elements.clone();
    write(
        ViewMut::strided(&mut elements, &layout.shape, &layout.strides, layout.offset()).unwrap(),
    );
    let results = places(layout)
        .into_iter()
        .map(|at| std::mem::replace(&mut elements[at], before[at]).value());
    let results = results.collect();
    assert!(elements.iter().zip(&before).all(|(a, b)| a.value() == b.value()), "a gap was written");
    results
}

impl Request<'_> {
    fn view<T: CheckedBitPattern>(&self) -> View<'_, T> {
        view(elements(self.bytes), self.layout)
    }

    fn given<T: Sample>(&self, write: &mut dyn FnMut(ViewMut<'_, T>)) -> Results {
        let (mut layout, mut stride) = (self.layout.clone(), 1 + self.layout.span() as isize % 2);
        for (axis, &len) in self.layout.shape.iter().enumerate() {
            layout.strides[axis] = if axis == 1 { -stride } else { stride };
            stride *= len.max(1) as isize;
        }
        [written(vec![T::from_value(Value::Int(77)); layout.span()], &layout, write), Vec::new()]
    }
}

macro_rules! with_eps {
    (LayerNorm, $eps:expr) => {
        op::LayerNorm { eps: $eps }
    };
    (RmsNorm, $eps:expr) => {
        op::RmsNorm { eps: $eps }
    };
    ($op:ident, $eps:expr) => {
        op::$op
    };
}

/// The call, with the steps of a request.
macro_rules! with_steps {
    (QuantizeI8, $call:expr, $it:ident, $factors:ident) => {
        $call.axes(&$it.layout.reduced_axes()).isa($it.isa)
    };
    ($op:ident, $call:expr, $it:ident, $factors:ident) => {
        match (with_steps!(QuantizeI8, $call, $it, $factors), &$factors) {
            (call, [None, None]) => call,
            (call, [Some(scale), None]) => call.scale(scale),
            (call, [None, Some(shift)]) => call.shift(shift),
            (call, [Some(scale), Some(shift)]) => call.scale(scale).shift(shift),
        }
    };
}

/// The first block, if the op and the type have a form in place.
macro_rules! if_in_place {
    (QuantizeI8 $name:ident $then:block) => {};
    ($op:ident f16 $then:block) => {
        $then
    };
    ($op:ident bf16 $then:block) => {
        $then
    };
    ($op:ident f32 $then:block) => {
        $then
    };
    ($op:ident f64 $then:block) => {
        $then
    };
    ($op:ident $name:ident $then:block) => {};
}

/// The function that runs an op inside `$wrap`, and with the step `$mask` if there is one.
macro_rules! runner {
    ($op:ident, $name:ident, $type:ty, $wrap:expr $(, $mask:ident)?) => {
        |it| {
            let (op, x) = ($wrap(with_eps!($op, it.eps)), it.view::<$type>());
            let factors = it.scale_and_shift.each_ref().map(|it| it.as_ref().map(|it| view(&it.values, &it.layout)));
            let flags = it.mask.map(Mask::view);
            if_in_place!($op $name {
                if it.target == Target::InPlace {
                    let mut statistics = Vec::new();
                    let results = written(elements::<$type>(it.bytes).to_vec(), it.layout, &mut |mut x| {
                        let call = with_steps!($op, normalize_in_place(op, &mut x), it, factors);
                        statistics = values(&call$(.$mask(flags.as_ref().unwrap()))?.run_with_statistics().unwrap());
                    });
                    return [results, statistics];
                }
            });
            let call = with_steps!($op, normalize(op, &x), it, factors)$(.$mask(flags.as_ref().unwrap()))?;
            if it.target == Target::Given {
                return it.given(&mut |mut output| call.run_into(&mut output).unwrap());
            }
            let (results, statistics) = call.run_with_statistics().unwrap();
            assert_eq!(results.shape(), it.layout.shape);
            assert!(statistics.shape().iter().copied().eq(it.layout.axes(false).iter().map(|it| it.0)));
            [values(&results), values(&statistics)]
        }
    };
}

fn line_op<T: Sample + NoUninit>(
    op: &'static str,
    type_name: &'static str,
    run: fn(&Request<'_>) -> Results,
) -> LineOp {
    LineOp {
        op,
        type_name,
        element: Type::of::<T>(),
        eps: 0.0,
        skips_nan: false,
        is_masked: false,
        run,
    }
}

#[allow(unused_variables)]
pub static LINE_OPS: LazyLock<Vec<LineOp>> = LazyLock::new(|| {
    let mut ops = Vec::new();
    macro_rules! add {
        ($op:ident, $name:ident, $type:ty) => {
            add!($op, $name, $type, std::convert::identity, false);
        };
        ($op:ident, $name:ident, $type:ty, $wrap:expr, $skips_nan:literal $(, $mask:ident)?) => {
            if const { is_built(stringify!($op), stringify!($name)) } {
                let plain = line_op::<$type>(stringify!($op), stringify!($name), runner!($op, $name, $type, $wrap $(, $mask)?));
                ops.push(LineOp { skips_nan: $skips_nan, is_masked: !stringify!($($mask)?).is_empty(), ..plain });
            }
        };
    }
    lanefold::for_each_normalization!(add);
    add!(Softmax, f32, f32, std::convert::identity, false, mask);
    add!(LogSoftmax, f64, f64, std::convert::identity, false, mask);
    add!(LayerNorm, i64, i64, std::convert::identity, false, mask);
    add!(LayerNorm, f16, half::f16, op::SkipNan, true);
    add!(QuantizeI8, f64, f64, op::SkipNan, true);
    add!(Softmax, f64, f64, op::SkipNan, true);
    add!(RmsNorm, bf16, half::bf16, op::SkipNan, true, mask);
    ops
});

impl LineOp {
    pub fn with_eps(self, eps: f64) -> Self {
        Self { eps: if self.op.ends_with("Norm") { eps } else { 0.0 }, ..self }
    }
}

impl std::fmt::Display for LineOp {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { op, type_name, eps, skips_nan, is_masked, .. } = self;
        write!(f, "{op} ({eps}) of {type_name}, skipping NaN: {skips_nan}, masked: {is_masked}")
    }
}
