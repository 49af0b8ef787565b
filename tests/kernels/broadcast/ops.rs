//! Every broadcast op and element type behind one signature, and a subtraction of mixed types.

use std::sync::LazyLock;

use bytemuck::{CheckedBitPattern, NoUninit};
use half::{bf16, f16};
use lanefold::num_complex::{Complex32, Complex64};
use lanefold::{Element, Elementwise, Isa, Operands, View, ViewMut, broadcast, op};

use crate::built::is_built;
use crate::layout::{Layout, offsets};
use crate::pairs::elements;
use crate::values::{Sample, Type, Value};

/// The factor of `AddScaled` and `SubScaled`.
pub const ALPHA: i32 = -3;

/// One op on two element types.
#[derive(Clone, Copy)]
pub struct BroadcastOp {
    pub op: &'static str,
    /// The type that both are promoted to.
    pub type_name: &'static str,
    pub common: Type,
    pub inputs: [Type; 2],
    pub run: fn(&Request<'_>) -> Vec<Value>,
}

pub struct Request<'a> {
    pub inputs: [(&'a [u8], &'a Layout); 2],
    pub output: &'a Layout,
    pub isa: Isa,
}

impl Request<'_> {
    #[inline(never)]
    fn view<T: CheckedBitPattern>(&self, side: usize) -> View<'_, T> {
        let (bytes, layout) = self.inputs[side];
        View::strided(elements(bytes), &layout.shape, &layout.strides, layout.offset()).unwrap()
    }

    /// The results in row-major order, once the output's gaps and ends are seen to be untouched.
    #[inline(never)]
    fn results<R: Sample>(&self, write: &dyn Fn(&mut ViewMut<'_, R>)) -> Vec<Value> {
        const MARGIN: usize = 67;
        let (Layout { shape, strides, .. }, filler) = (self.output, R::from_value(Value::Int(77)));
        let (mut data, first) =
            (vec![filler; self.output.span() + 2 * MARGIN], self.output.offset() + MARGIN);
        write(&mut ViewMut::strided(&mut data, shape, strides, first).unwrap());
        let places = offsets(&self.output.axes(false)).into_iter();
        let results = places
            .map(|at| std::mem::replace(&mut data[first.wrapping_add_signed(at)], filler).value())
            .collect();
        assert!(data.iter().all(|element| element.value() == filler.value()), "a gap was written");
        results
    }

    fn run<O, X, Y, T>(&self, op: O) -> Vec<Value>
    where
        for<'v> (&'v View<'v, X>, &'v View<'v, Y>): Operands<'v, Elem = T>,
        O: Elementwise<T, Output: Sample>,
        X: CheckedBitPattern,
        Y: CheckedBitPattern,
        T: Element,
    {
        let (x, y) = (self.view::<X>(0), self.view::<Y>(1));
        self.results(&|output| broadcast(op, &x, &y).isa(self.isa).run_into(output).unwrap())
    }
}

fn entry<X, Y, T>(
    op: &'static str,
    type_name: &'static str,
    run: fn(&Request<'_>) -> Vec<Value>,
) -> BroadcastOp
where
    X: Sample + NoUninit,
    Y: Sample + NoUninit,
    T: Sample + NoUninit,
{
    BroadcastOp {
        op,
        type_name,
        common: Type::of::<T>(),
        inputs: [Type::of::<X>(), Type::of::<Y>()],
        run,
    }
}

macro_rules! with_alpha {
    (AddScaled) => {
        op::AddScaled(ALPHA)
    };
    (SubScaled) => {
        op::SubScaled(ALPHA)
    };
    ($op:ident) => {
        op::$op
    };
}

pub static BROADCAST_OPS: LazyLock<Vec<BroadcastOp>> = LazyLock::new(|| {
    let mut ops = Vec::new();
    macro_rules! add {
        ($op:ident, $name:ident, $type:ty) => {
            if const { is_built(stringify!($op), stringify!($name)) } {
                let run = |it: &Request<'_>| it.run::<_, $type, $type, $type>(with_alpha!($op));
                ops.push(entry::<$type, $type, $type>(stringify!($op), stringify!($name), run));
            }
        };
    }
    lanefold::for_each_broadcast!(add);
    ops
});

/// Each kind of conversion, on either side.
pub static MIXED: LazyLock<Vec<BroadcastOp>> = LazyLock::new(|| {
    macro_rules! subtractions {
        ($($x:ident $y:ident $common:ident,)*) => {
            vec![$(entry::<$x, $y, $common>("Sub", stringify!($common), |it| it.run::<_, $x, $y, $common>(op::Sub)),)*]
        };
    }
    subtractions! {
        u8 f32 f32, u8 i8 i16, bool i8 i8, u32 i64 i64, i64 u64 f64, f64 i64 f64, f32 i32 f64, f16 bf16 f32, i8 f16 f16,
        bf16 u8 bf16, f64 f16 f64, i16 Complex32 Complex32, Complex32 f64 Complex64,
    }
});

#[test]
fn the_list_has_every_broadcast_op_for_just_its_types() {
    let reals = "u8 u16 u32 u64 i8 i16 i32 i64 f16 bf16 f32 f64";
    let table = [
        ("Add Mul Div Equal NotEqual", format!("bool {reals} complex_f32 complex_f64")),
        ("Sub AddScaled SubScaled", format!("{reals} complex_f32 complex_f64")),
        ("Minimum Maximum Less LessEqual Greater GreaterEqual", format!("bool {reals}")),
    ];
    let each = table.iter().flat_map(|(ops, types)| {
        ops.split(' ').flat_map(|op| types.split(' ').map(move |name| (op, name)))
    });
    let mut expected = Vec::from_iter(each.filter(|(op, type_name)| is_built(op, type_name)));
    let mut listed = Vec::from_iter(BROADCAST_OPS.iter().map(|it| (it.op, it.type_name)));
    expected.sort_unstable();
    listed.sort_unstable();
    assert_eq!(listed, expected);
}
