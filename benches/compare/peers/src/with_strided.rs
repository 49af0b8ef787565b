//! strided-kernel, whose plans are compiled outside the timing.

use bytemuck::Pod;
use strided_kernel::{
    ArgReduceOp, ErasedArgReducePlan, ErasedRawStridedMut, ErasedRawStridedRef, ErasedReducePlan,
    Exec, KernelDType, KernelStorageElement, Pool, ReduceOp, StridedView, StridedViewMut,
};
use worker::Family::{Axes, Broadcast, Pair};
use worker::{Arrangement, CROP, Case, Input, Numbers, Way, way};

/// A pool, if there is more than one thread, and their number. Each call takes a new token for them.
#[derive(Clone, Copy)]
struct Threads(Option<&'static Pool>, usize);

impl Threads {
    fn exec(self) -> Exec<'static> {
        self.0.map_or_else(Exec::serial, |pool| Exec::new(pool, self.1).unwrap())
    }
}

fn row_major(shape: &[usize]) -> Vec<isize> {
    (1..=shape.len()).map(|next| shape[next..].iter().product::<usize>() as isize).collect()
}

/// The first input's shape, strides and offset.
fn arranged(case: &Case) -> (Vec<usize>, Vec<isize>, isize) {
    let shape = case.inputs[0].shape.clone();
    let (strides, len) = (row_major(&shape), shape.iter().product::<usize>());
    match case.arrangement {
        Arrangement::Plain => (shape, strides, 0),
        Arrangement::Transposed => (vec![shape[1], shape[0]], vec![1, strides[0]], 0),
        Arrangement::Reversed => (shape, vec![-strides[0], -1], len as isize - 1),
        Arrangement::Cropped => (vec![CROP; 2], strides, 0),
        Arrangement::EverySecond => (vec![len / 2], vec![2], 0),
    }
}

/// Runs a compiled plan into new results, which `finish` may change.
fn planned<T, R>(
    case: &'static Case,
    execute: impl Fn(&mut ErasedRawStridedMut, &ErasedRawStridedRef) + 'static,
    finish: impl Fn(&mut R) + 'static,
) -> Way
where
    T: Pod + KernelStorageElement,
    R: Pod + KernelStorageElement + Numbers,
{
    let ((shape, strides, offset), kept) = (arranged(case), &case.result_shape);
    let x = ErasedRawStridedRef::from_slice(
        case.inputs[0].read::<T>(),
        shape.leak(),
        strides.leak(),
        offset,
    );
    let (x, kept_strides, count) = (x.unwrap(), row_major(kept), kept.iter().product());
    way("a compiled plan", move || {
        let mut results = vec![R::zeroed(); count];
        execute(
            &mut ErasedRawStridedMut::from_slice_mut(&mut results, kept, &kept_strides, 0).unwrap(),
            &x,
        );
        results.iter_mut().for_each(&finish);
        results
    })
}

fn reduced<T: Pod + KernelStorageElement + Numbers>(
    case: &'static Case,
    threads: Threads,
    op: ReduceOp,
    finish: impl Fn(&mut T) + 'static,
) -> Way {
    let ((shape, strides, _), kept) = (arranged(case), &case.result_shape);
    let plan = if case.reduces_all_axes() {
        ErasedReducePlan::compile(T::DTYPE, op, &shape, &strides)
    } else {
        ErasedReducePlan::compile_axes(
            T::DTYPE,
            op,
            &shape,
            &strides,
            kept,
            &row_major(kept),
            &case.axes,
        )
    }
    .unwrap();
    planned::<T, T>(
        case,
        move |results, x| plan.execute(results, x, threads.exec()).unwrap(),
        finish,
    )
}

fn position<T: Pod + KernelStorageElement>(case: &'static Case, threads: Threads) -> Way {
    let ((shape, strides, _), kept, op) = (arranged(case), &case.result_shape, ArgReduceOp::Max);
    let plan = ErasedArgReducePlan::compile(
        T::DTYPE,
        KernelDType::I64,
        op,
        &shape,
        &strides,
        kept,
        &row_major(kept),
        case.axes[0],
    )
    .unwrap();
    planned::<T, i64>(
        case,
        move |results, x| plan.execute(results, x, threads.exec()).unwrap(),
        |_| (),
    )
}

fn view<T: Pod>(input: &Input, shape: &[usize]) -> StridedView<'static, T> {
    let own = [&vec![1; shape.len() - input.shape.len()], &input.shape[..]].concat();
    StridedView::new(input.read(), &own, &row_major(&own), 0).unwrap().broadcast(shape).unwrap()
}

fn folded<T: Pod + Into<R> + Send + Sync, R: Numbers + Pod + Send + Sync>(
    case: &Case,
    threads: Threads,
    start: R,
    merge: impl Fn(R, R) -> R + Copy + Sync + 'static,
) -> Way {
    let x = view::<T>(&case.inputs[0], &case.inputs[0].shape);
    way("reduce", move || {
        strided_kernel::reduce(&x, T::into, merge, start, threads.exec()).unwrap()
    })
}

fn subtract<X: Pod + Into<f32> + Send + Sync>(case: &'static Case, threads: Threads) -> Way {
    let (shape, strides) = (&case.result_shape, row_major(&case.result_shape));
    let (x, y) = (view::<X>(&case.inputs[0], shape), view::<f32>(&case.inputs[1], shape));
    let call = move |output: &mut Vec<f32>| {
        let mut output = StridedViewMut::new(output, shape, &strides, 0).unwrap();
        strided_kernel::zip_map2_into(&mut output, &x, &y, |a, b| a.into() - b, threads.exec())
            .unwrap();
    };
    Way::writing("zip_map2_into", vec![0.0; shape.iter().product()], call, |it| {
        it.clone().numbers()
    })
}

fn best_call(case: &'static Case, threads: Threads) -> Option<Way> {
    let shape = &case.inputs[0].shape;
    Some(match case.kind() {
        (Axes, "Sum", "f32") => reduced::<f32>(case, threads, ReduceOp::Sum, |_| ()),
        (Axes, "Sum", "f64") => reduced::<f64>(case, threads, ReduceOp::Sum, |_| ()),
        (Axes, "Sum", "u8" | "bool") => folded::<u8, u64>(case, threads, 0, |a, b| a + b),
        (Axes, "Sum", "i32") => folded::<i32, i64>(case, threads, 0, |a, b| a + b),
        (Axes, "Mean", "f32") => {
            let count = case.axes.iter().map(|&axis| shape[axis]).product::<usize>() as f32;
            reduced::<f32>(case, threads, ReduceOp::Sum, move |sum| *sum /= count)
        }
        (Axes, "L2Norm", "f32") => {
            reduced::<f32>(case, threads, ReduceOp::SumSquares, |it| *it = it.sqrt())
        }
        (Axes, "Max", "f32") => reduced::<f32>(case, threads, ReduceOp::Max, |_| ()),
        (Axes, "Max", "f64") => reduced::<f64>(case, threads, ReduceOp::Max, |_| ()),
        (Axes, "Max", "u8") => folded::<u8, u8>(case, threads, u8::MIN, u8::max),
        (Axes, "Max", "i16") => folded::<i16, i16>(case, threads, i16::MIN, i16::max),
        (Axes, "ArgMax", "f32") => position::<f32>(case, threads),
        (Axes, "ArgMax", "f64") => position::<f64>(case, threads),
        (Pair, "Dot", "f32") => {
            let [x, y] = [0, 1].map(|side| view::<f32>(&case.inputs[side], shape));
            way("dot", move || strided_kernel::dot(&x, &y).unwrap())
        }
        (Broadcast, "Sub", "f32") => subtract::<f32>(case, threads),
        (Broadcast, "Sub", "u8") => subtract::<u8>(case, threads),
        _ => return None,
    })
}

pub fn ways(case: &'static Case) -> Vec<Way> {
    let pool = (case.threads > 1).then(|| Pool::builder().threads(case.threads).build().unwrap());
    Vec::from_iter(best_call(
        case,
        Threads(pool.map(|pool| &*Box::leak(Box::new(pool))), case.threads),
    ))
}
