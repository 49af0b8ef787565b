//! The roof: plain vector loops that only read a case's input bytes and write its output bytes.

use std::cell::RefCell;
use std::hint::black_box;
use std::rc::Rc;

use bytemuck::{NoUninit, Pod, Zeroable};
use multiversion::multiversion;

use super::Routine;

/// Two cache lines, which the loops read and write whole and aligned.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(128))]
struct Lines([u64; 16]);

/// The ways to read the first `read` bytes of `data` and write `written` bytes.
pub fn routines<T: NoUninit>(data: &Rc<Vec<T>>, read: usize, written: usize) -> Vec<Routine> {
    let output = vec![Lines::zeroed(); written.div_ceil(size_of::<Lines>())];
    routines_into(data, read, &Rc::new(RefCell::new(output)))
}

/// The same, into an output that a case writes too. With one of their own, the roof's loops would keep
/// it in the cache for each other, and the case would find its own evicted.
pub fn routines_into<T: NoUninit, U: Pod>(
    data: &Rc<Vec<T>>,
    read: usize,
    output: &Rc<RefCell<Vec<U>>>,
) -> Vec<Routine> {
    let routine = |walk: fn(&[Lines], &mut [Lines])| -> Routine {
        let (data, output) = (data.clone(), output.clone());
        Box::new(move || {
            let (_, input, _) =
                bytemuck::pod_align_to(&bytemuck::cast_slice::<T, u8>(&data)[..read]);
            walk(
                black_box(input),
                black_box(bytemuck::pod_align_to_mut(&mut output.borrow_mut()).1),
            );
        })
    };
    [widest::<false>, widest::<true>, avx2::<false>, avx2::<true>].map(routine).into()
}

#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn widest<const INTERLEAVED: bool>(input: &[Lines], output: &mut [Lines]) {
    if INTERLEAVED { write_while_reading(input, output) } else { read_then_write(input, output) }
}

/// Some CPUs read faster with AVX2 than with AVX-512.
#[multiversion(targets("x86_64+avx2"))]
fn avx2<const INTERLEAVED: bool>(input: &[Lines], output: &mut [Lines]) {
    if INTERLEAVED { write_while_reading(input, output) } else { read_then_write(input, output) }
}

#[inline(always)]
fn fold(mut sum: Lines, input: &[Lines]) -> Lines {
    for lines in input {
        for (sum, term) in sum.0.iter_mut().zip(&lines.0) {
            *sum ^= term;
        }
        // Without this barrier, the compiler vectorises across iterations, with AVX-512's gathers.
        black_box(());
    }
    sum
}

#[inline(always)]
fn read_then_write(input: &[Lines], output: &mut [Lines]) {
    output.fill(fold(Lines::zeroed(), input));
}

#[inline(always)]
fn write_while_reading(input: &[Lines], output: &mut [Lines]) {
    // Two outputs at a time follow the ratio of input to output to within a half.
    let share = (2 * input.len()).div_ceil(output.len().max(1));
    let (mut rest, mut sum) = (input, Lines::zeroed());
    for pair in output.chunks_mut(2) {
        let (now, later) = rest.split_at(share.min(rest.len()));
        (sum, rest) = (fold(sum, now), later);
        pair.fill(sum);
    }
}
