//! The loop of a broadcast: lines of results, from two operands that each are contiguous or constant
//! along a line. The executor stages every other layout into those.

use std::marker::PhantomData;
use std::mem::MaybeUninit;

use super::Operands;
use crate::array::{Primitive, Stored};
use crate::op::traits::Params;
use crate::simd::{Blocks, Entry, Kernel, Lines, Scalar, Signature, Vector, hot_loop};
use crate::{Element, Elementwise, Isa};

/// A line of at least this many vectors is worth one more, to align its stores.
const ALIGNED_VECTORS: usize = 8;

/// The signature that takes a tile of each operand, of one shape, and initialises all of its output
/// with their results in row-major order.
pub(crate) struct Map<Out>(PhantomData<Out>);

impl<Out: 'static> Signature for Map<Out> {
    type Input<'a> = &'a Operands<'a>;
    type Output<'a> = &'a mut [MaybeUninit<Out>];
    type Result = ();
}

pub(crate) struct Mapper<O, T>(PhantomData<(O, T)>);

type Raw<O, T> = <<O as Elementwise<T>>::Stored as Primitive>::Raw;
type Part<O, T> = <<O as Elementwise<T>>::Stored as Primitive>::Part;

impl<O: Elementwise<T>, T: Element> Kernel<Map<O::Output>> for Mapper<O, T> {
    #[inline(always)]
    fn run<S: Blocks>(operands: &Operands<'_>, results: &mut [MaybeUninit<O::Output>]) {
        let ([x, y], params) = ([operands.tiles[0], operands.tiles[1]], &{ *operands.params });
        let (items, rows, len) = (x.items().len, x.rows().len, x.columns().len);
        let (strides, lines) = ([x.columns().stride, y.columns().stride], [x.lines(), y.lines()]);
        // Callers rely on every result being initialised.
        assert!(results.len() == items * rows * len);
        let (mut item, mut row) = (0, 0);
        for results in results.chunks_exact_mut(len) {
            let at = [item, row];
            match strides {
                [1, 1] => Self::map_line::<S, false, false>(lines, at, results, params),
                [1, 0] => Self::map_line::<S, false, true>(lines, at, results, params),
                [0, 1] => Self::map_line::<S, true, false>(lines, at, results, params),
                _ => {
                    assert!(strides == [0, 0] || len == 1);
                    let (x, y) = (lines[0].element(item, row, 0), lines[1].element(item, row, 0));
                    results.fill(MaybeUninit::new(Self::map_one(x, y, params)));
                }
            }
            (item, row) = if row + 1 < rows { (item, row + 1) } else { (item + 1, 0) };
        }
    }
}

impl<O: Elementwise<T>, T: Element> Mapper<O, T> {
    pub(crate) const ENTRY: &'static Entry<Map<O::Output>> = &Entry::new::<Self>();

    /// Otherwise the loop is plain code, which the compiler vectorises for complex numbers.
    const IS_VECTOR: bool =
        !O::Stored::IS_COMPLEX && !O::Output::IS_COMPLEX && size_of::<O::Output>() <= O::Lane::SIZE;

    #[inline(always)]
    fn map_line<S: Blocks, const X_IS_CONSTANT: bool, const Y_IS_CONSTANT: bool>(
        lines: [Lines<'_, Raw<O, T>>; 2],
        [item, row]: [usize; 2],
        results: &mut [MaybeUninit<O::Output>],
        params: &Params,
    ) {
        let (len, lanes) = (results.len(), S::lanes::<O::Lane>());
        let firsts = [*lines[0].element(item, row, 0), *lines[1].element(item, row, 0)];
        let x = if X_IS_CONSTANT { &[] } else { &lines[0].line(item, row)[..len] };
        let y = if Y_IS_CONSTANT { &[] } else { &lines[1].line(item, row)[..len] };
        if const { !Self::IS_VECTOR } || len < lanes {
            for (at, result) in results.iter_mut().enumerate() {
                let x = if X_IS_CONSTANT { &firsts[0] } else { &x[at] };
                result.write(Self::map_one(
                    x,
                    if Y_IS_CONSTANT { &firsts[1] } else { &y[at] },
                    params,
                ));
            }
            return;
        }

        let constant =
            Vector::<S, O::Lane>::splat(Self::part(&firsts[usize::from(Y_IS_CONSTANT)], 0).get());
        macro_rules! map_vector {
            ($at:expr) => {{
                let x = if X_IS_CONSTANT { constant } else { Self::load(&x[$at..]) };
                let y = if Y_IS_CONSTANT { constant } else { Self::load(&y[$at..]) };
                O::apply::<S>(&[x, y], params)[0].write_to(&mut results[$at..]);
            }};
        }
        // The first and the last vector overlap their neighbours. No operand is ever the output itself.
        map_vector!(0);
        let ahead = results.as_ptr().addr() / size_of::<O::Output>() % lanes;
        let mut at = if len >= ALIGNED_VECTORS * lanes { lanes - ahead } else { lanes };
        while at < len - lanes {
            map_vector!(at);
            at += lanes;
            hot_loop();
        }
        map_vector!(len - lanes);
    }

    #[inline(always)]
    fn load<S: Blocks>(line: &[Raw<O, T>]) -> Vector<S, O::Lane> {
        Vector::load::<Part<O, T>>(bytemuck::cast_slice(line))
    }

    #[inline(always)]
    fn part(element: &Raw<O, T>, index: usize) -> Vector<Scalar, O::Lane> {
        Vector::load(&bytemuck::cast_slice::<_, Part<O, T>>(std::slice::from_ref(element))[index..])
    }

    #[inline(always)]
    fn map_one(x: &Raw<O, T>, y: &Raw<O, T>, params: &Params) -> O::Output {
        let [re, im] = if const { O::Stored::IS_COMPLEX } {
            O::apply::<Scalar>(
                &[Self::part(x, 0), Self::part(x, 1), Self::part(y, 0), Self::part(y, 1)],
                params,
            )
        } else {
            O::apply::<Scalar>(&[Self::part(x, 0), Self::part(y, 0)], params)
        };
        O::Output::from_parts(re.as_parts::<O::Output>(), im.as_parts::<O::Output>())
    }
}

/// The code of a broadcast's loop, if that is written in vectors, for `scripts/asm` to look up.
pub const fn map_address<O: Elementwise<T>, T: Element>(isa: Isa) -> *const () {
    if Mapper::<O, T>::IS_VECTOR { Mapper::<O, T>::ENTRY.point(isa) as _ } else { std::ptr::null() }
}
