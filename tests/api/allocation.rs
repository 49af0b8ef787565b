//! What calls allocate, beside their results.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::atomic::AtomicIsize;
use std::sync::atomic::Ordering::SeqCst;

use lanefold::{
    Error, Groups, Isa, Slices, View, ViewMut, Windows, broadcast, broadcast_in_place, normalize,
    op, reduce, reduce_all_pairs, reduce_groups, reduce_pair, reduce_slices, reduce_windows, scan,
    select,
};

use crate::noise;

thread_local! {
    static ALLOCATED: Cell<usize> = const { Cell::new(0) };
    /// This thread's allocations fail once it has asked for this much in all.
    static CAP: Cell<usize> = const { Cell::new(usize::MAX) };
    /// The bytes that this thread holds, and the most that it has.
    static HELD: Cell<[isize; 2]> = const { Cell::new([0; 2]) };
    /// This thread gets no block that is larger.
    static LARGEST: Cell<usize> = const { Cell::new(usize::MAX) };
    /// Whether this thread's blocks count towards `LIVE` and `PEAK`.
    static IS_WATCHED: Cell<bool> = const { Cell::new(false) };
}

static LIVE: AtomicIsize = AtomicIsize::new(0);
static PEAK: AtomicIsize = AtomicIsize::new(0);

fn watch(bytes: isize) {
    let held = HELD.get()[0].wrapping_add(bytes);
    HELD.set([held, HELD.get()[1].max(held)]);
    if IS_WATCHED.get() {
        PEAK.fetch_max(LIVE.fetch_add(bytes, SeqCst).wrapping_add(bytes), SeqCst);
    }
}

struct Counting;

// SAFETY: every call fails, or is passed on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if ALLOCATED.get().saturating_add(layout.size()) > CAP.get()
            || layout.size() > LARGEST.get()
        {
            return std::ptr::null_mut();
        }
        ALLOCATED.set(ALLOCATED.get().wrapping_add(layout.size()));
        watch(layout.size() as isize);
        // SAFETY: the caller's promises are the ones that this needs.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        watch(-(layout.size() as isize));
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn bytes_allocated_by<R>(work: impl FnOnce() -> R) -> usize {
    // The first call of all reads `LANEFOLD_ISA`, which allocates if it is set.
    Isa::detect();
    let before = ALLOCATED.get();
    std::hint::black_box(work());
    ALLOCATED.get().wrapping_sub(before)
}

/// The bytes that `work` allocates when it is run again. Its first run may also take up to three
/// buffers of scratch, which the thread keeps.
fn bytes_allocated_again_by<R>(mut work: impl FnMut() -> R) -> usize {
    let [first, again] = [(); 2].map(|()| bytes_allocated_by(&mut work));
    assert!(first < again + (3 * 64 + 1) * 1024, "{first} bytes, and then {again}");
    again
}

#[test]
fn a_serial_call_allocates_only_its_result() {
    let data = noise(1 << 20);
    for shape in [[2, 3, 4], [10, 300, 3], [50, 40, 100], [2, 1 << 16, 8]] {
        let data = &data[..shape.iter().product()];
        for axis in 0..3 {
            let mut kept = shape;
            kept[axis] = 1;
            let count = kept.iter().product();
            let (mut means, mut indices) = (vec![0.0; count], vec![0; count]);
            let bytes = bytes_allocated_again_by(|| {
                let x = View::new(data, &shape)?.slice_axis(1, .., -1)?;
                let mean = reduce(op::Mean, &x).axis(axis as isize).keep_dims().serial();
                mean.run_into(&mut ViewMut::new(&mut means, &kept)?)?;
                let argmax = reduce(op::ArgMax, &x).axis(axis as isize).keep_dims().serial();
                argmax.run_into(&mut ViewMut::new(&mut indices, &kept)?)?;
                reduce(op::Sum, &x).serial().scalar()?;
                mean.run()
            });
            assert_eq!(bytes, 4 * count, "{shape:?} over axis {axis}");
        }
    }
    let overlapping = View::strided(&data, &[32, 500_000], &[1, 2], 0).unwrap();
    assert_eq!(bytes_allocated_again_by(|| reduce(op::ArgMax, &overlapping).serial().scalar()), 0);
    assert_eq!(bytes_allocated_by(|| lanefold::sum(&data[..10_000])), 0);
}

#[test]
fn serial_slices_allocate_nothing() {
    let (data, offsets) = (noise(300_000), Vec::from_iter((0..70).map(|slice| slice * slice)));
    let (slices, mut results) = (Slices::offsets(&offsets), vec![0.0; 69 * 60]);
    for (shape, axis, kept) in
        [([60, 5000], 1, [60, 69]), ([5000, 60], 0, [69, 60]), ([100_000, 3], 0, [69, 3])]
    {
        let bytes = bytes_allocated_again_by(|| {
            let (x, output) =
                (View::new(&data, &shape).unwrap(), &mut results[..kept[0] * kept[1]]);
            reduce_slices(op::Mean, &x, axis, slices)
                .serial()
                .run_into(&mut ViewMut::new(output, &kept).unwrap())
                .unwrap();
            let masked = reduce_slices(op::Sum, &x, axis, slices).mask(&[true]).serial();
            masked.run_into(&mut ViewMut::new(output, &kept).unwrap()).unwrap()
        });
        assert_eq!(bytes, 0, "{shape:?}");
    }
}

#[test]
fn small_calls_with_two_inputs_allocate_nothing() {
    let (data, mut results) = (noise(40 * 20), [0.0; 40 * 40]);
    let bytes = bytes_allocated_again_by(|| {
        let x = View::new(&data, &[40, 20]).unwrap();
        let rows = reduce_pair(op::Euclidean, &x, &data[..20]).axis(1);
        rows.run_into(&mut ViewMut::new(&mut results[..40], &[40]).unwrap()).unwrap();
        let table = reduce_all_pairs(op::Euclidean, &x, &x);
        table.run_into(&mut ViewMut::new(&mut results, &[40, 40]).unwrap()).unwrap();
        let mut output = ViewMut::new(&mut results[..800], &[40, 20]).unwrap();
        broadcast(op::Sub, &x, &[1u8; 20]).run_into(&mut output).unwrap();
        broadcast_in_place(op::Sub, &mut output, 1.0).run().unwrap();
        let line = &data[..20];
        reduce_pair(op::Euclidean, &x, line).scalar().unwrap();
        reduce_all_pairs(op::Euclidean, line, line).scalar().unwrap();
        reduce_slices(op::Sum, line, 0, Slices::offsets(&[0, 9])).scalar().unwrap();
        broadcast(op::Sub, &data[..1], 1.0).scalar().unwrap();
        lanefold::euclidean(&data, &data).unwrap()
    });
    assert_eq!(bytes, 0);
}

/// Room for the five buffers that a thread may keep after `normalize`.
const NORMALIZE_KEEPS: usize = (5 * 64 + 1) * 1024;

#[test]
fn a_small_call_of_normalize_allocates_only_the_scratch_that_its_thread_keeps() {
    let (data, mut results) = (noise(40 * 20), [0.0; 40 * 20]);
    let x = View::new(&data, &[40, 20]).unwrap();
    let output = &mut ViewMut::new(&mut results, &[40, 20]).unwrap();
    let call = normalize(op::Softmax, &x).scale(&data[..20]);
    let [first, again] = [(); 2].map(|()| bytes_allocated_by(|| call.run_into(output).unwrap()));
    assert!(first < NORMALIZE_KEEPS && again == 0, "{first} bytes, and then {again}");
}

#[test]
fn the_nearest_need_no_more_memory_for_a_larger_corpus() {
    let data = noise(400_000);
    for queries in [1, 16] {
        let x = View::new(&data[..4 * queries], &[queries, 4]).unwrap();
        let [small, large] = [10_000, 100_000].map(|rows| {
            let y = View::new(&data[..4 * rows], &[rows, 4]).unwrap();
            bytes_allocated_again_by(|| {
                reduce_all_pairs(op::Euclidean, &x, &y).serial().smallest(10).unwrap()
            })
        });
        assert!(large == small && small < 300 * queries, "{small} bytes, and then {large}");
    }
    let (points, centres) =
        (View::new(&data, &[100_000, 4]).unwrap(), View::new(&data[..32], &[8, 4]).unwrap());
    let bytes = bytes_allocated_again_by(|| {
        reduce_all_pairs(op::Euclidean, &points, &centres).serial().smallest(1)
    });
    assert!(bytes < 100_000 * (4 + size_of::<usize>()) + 20_000, "{bytes} bytes");
}

#[test]
fn groups_and_bags_need_memory_for_their_results_and_not_for_their_input() {
    let (data, labels) =
        (noise(1 << 22), Vec::from_iter((0..1 << 22).map(|at: u32| at.wrapping_mul(at) % 1009)));
    for width in [1, 64] {
        let [small, large] = [1 << 18, 1 << 22].map(|len| {
            let (x, labels) =
                (View::new(&data[..len], &[len / width, width]).unwrap(), &labels[..len / width]);
            let bag =
                reduce_slices(op::Sum, &x, 0, Slices::offsets(&[0, 1 << 30])).take(labels).serial();
            assert!(bytes_allocated_by(|| bag.run().unwrap()) < 1 << 19);
            let groups = reduce_groups(op::Sum, &x, 0, Groups::labels(labels, 1009)).serial();
            groups.run().unwrap();
            bytes_allocated_by(|| groups.run())
        });
        // Sixteen times the blocks make four more levels of their tree, each with a total and a count for each result.
        assert!(
            large <= small + 5 * 12 * 1009 * width + (64 << 10),
            "{small} bytes, and then {large}"
        );
    }
}

#[test]
fn scans_and_windows_need_memory_only_for_a_few_windows() {
    let (data, mut output) = (noise(1 << 21), vec![0.0; 1 << 21]);
    let totals = scan(op::Sum, &data, 0).serial();
    let [first, again] =
        [(); 2].map(|()| bytes_allocated_by(|| totals.run_into(&mut output).unwrap()));
    assert!(first < 1 << 20 && again == 0, "{first} bytes, and then {again}");
    for (len, step) in [(100, 1), (5000, 1), (5000, 1000), (1 << 20, 1)] {
        let call = reduce_windows(op::Sum, &data, 0, Windows::trailing(len).step(step)).serial();
        let output = &mut output[..data.len().div_ceil(step)];
        let [first, again] =
            [(); 2].map(|()| bytes_allocated_by(|| call.run_into(output).unwrap()));
        let most = if len <= 5000 { 0 } else { 4 * len };
        assert!(
            first < most + (1 << 20) && again <= most,
            "{first} bytes, and then {again}, for windows of {len}"
        );
    }
}

#[test]
fn threads_need_no_more_memory_for_a_larger_input() {
    let data = vec![1f32; 1 << 25];
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    // With the other thread held, the caller takes every task, and no count depends on timing.
    let (_hold, held) = std::sync::mpsc::channel::<()>();
    pool.spawn(move || _ = held.recv());
    let [small, large] = pool.install(|| {
        [1 << 20, 1 << 24].map(|rows| {
            let x = View::new(&data[..2 * rows], &[rows, 2]).unwrap();
            bytes_allocated_again_by(|| reduce(op::Sum, &x).axis(0).run())
        })
    });
    assert!(large <= small && small < 8192, "{small} bytes, and then {large}");
}

#[test]
#[cfg_attr(debug_assertions, ignore = "it is slow unoptimised")]
fn scratch_stays_within_its_bound_at_ten_times_the_size() {
    // The strips of this call fill 1 MiB, so the buffers that a thread keeps come on top.
    const SOFTMAX_OF_COLUMNS: usize = 8;
    // Several threads reach their peaks together only by chance. One always reaches its own.
    let pools = [1, 3].map(|it| rayon::ThreadPoolBuilder::new().num_threads(it).build().unwrap());
    for pool in &pools {
        pool.broadcast(|_| IS_WATCHED.set(true));
    }
    let (data, mut output) = (vec![1f32; 20 << 20], vec![0f32; 20 << 20]);
    for rows in [2 << 10, 20 << 10] {
        let x = &View::new(&data[..rows << 10], &[rows, 1024]).unwrap();
        let (turned, few) = (&x.permute(&[1, 0]).unwrap(), &x.slice_axis(0, ..8, 1).unwrap());
        let (wide, flags) = (&x.reshape(&[4, rows << 8]).unwrap(), vec![true; 1024]);
        let crossed = &x.reshape(&[1024, rows]).unwrap();
        let offsets = Vec::from_iter((0..=rows << 10).step_by(8));
        let (line, slices) = (&data[..rows << 10], Slices::offsets(&offsets));
        type Call<'a> = &'a (dyn Fn(&mut ViewMut<'_, f32>) -> Result<(), Error> + Sync);
        let calls: [(&[usize], Call<'_>); 11] = [
            (&[1024], &|out| reduce(op::Sum, x).axis(0).run_into(out)),
            (&[rows << 8], &|out| reduce(op::Mean, wide).axis(0).run_into(out)),
            (&[rows], &|out| reduce(op::Sum, x).axis(1).mask(&flags).run_into(out)),
            (&[rows << 7], &|out| reduce_slices(op::Sum, line, 0, slices).run_into(out)),
            (&[1024], &|out| reduce_pair(op::Euclidean, crossed, turned).axis(1).run_into(out)),
            (&[8, rows], &|out| reduce_all_pairs(op::Euclidean, few, x).run_into(out)),
            (&[4, 4], &|out| reduce_all_pairs(op::Euclidean, wide, wide).run_into(out)),
            (&[rows, 1024], &|out| normalize(op::Softmax, x).run_into(out)),
            (&[rows, 1024], &|out| normalize(op::Softmax, x).axis(0).run_into(out)),
            (&[rows << 10], &|out| normalize(op::Softmax, line).run_into(out)),
            (&[1024, rows], &|out| broadcast(op::Sub, crossed, turned).run_into(out)),
        ];
        for (number, (shape, call)) in calls.into_iter().enumerate() {
            let output = &mut ViewMut::new(&mut output[..shape.iter().product()], shape).unwrap();
            let kept = if number == SOFTMAX_OF_COLUMNS { NORMALIZE_KEEPS } else { 0 };
            for pool in &pools {
                let (before, threads) = (LIVE.load(SeqCst), pool.current_num_threads());
                PEAK.store(before, SeqCst);
                pool.install(|| call(output)).unwrap();
                let peak = (PEAK.load(SeqCst) - before) as usize;
                assert!(
                    peak <= threads * ((1 << 20) + kept),
                    "call {number} on {rows} rows and {threads} threads took {peak} bytes"
                );
            }
        }
    }
}

#[test]
fn selection_copies_no_long_line() {
    let (data, line) = (noise(1 << 19), 4 << 19);
    let percentiles = Vec::from_iter((1..100).map(|it| f64::from(it) / 100.0));
    let (call, columns) = (select(&data).serial(), View::new(&data, &[512, 1024]).unwrap());
    assert!(bytes_allocated_again_by(|| call.largest(40)) < line / 50);
    assert!(bytes_allocated_again_by(|| call.quantiles(&[0.5])) < line / 8);
    assert!(
        bytes_allocated_again_by(|| reduce(op::Median, &columns).axis(0).serial().run())
            < line / 10
    );
    // These keep every key, and sort out an eighth of them at a time.
    assert!(bytes_allocated_again_by(|| call.quantiles(&percentiles)) < line * 5 / 2);
    assert_eq!(bytes_allocated_again_by(|| reduce(op::Median, &data[..1000]).scalar()), 0);
}

#[test]
#[cfg_attr(debug_assertions, ignore = "it is slow unoptimised")]
fn many_quantiles_of_columns_hold_one_column_at_a_time() {
    let (data, column) = (noise(8 << 19), 4 << 19);
    let (table, deciles) = (
        View::new(&data, &[1 << 19, 8]).unwrap(),
        Vec::from_iter((1..10).map(|it| f64::from(it) / 10.0)),
    );
    HELD.set([0; 2]);
    select(&table).axis(0).serial().quantiles(&deciles).unwrap();
    assert!(HELD.get()[1] < 2 * column, "{:?}", HELD.get());
}

#[test]
fn a_median_is_found_even_where_its_keys_get_no_memory() {
    let mut data = noise((1 << 19) + 1);
    LARGEST.set(64 << 10);
    let found = reduce(op::Median, &data).serial().scalar();
    LARGEST.set(usize::MAX);
    assert_eq!(found, Ok(*data.select_nth_unstable_by(1 << 18, f32::total_cmp).1));
}

#[test]
fn what_is_past_a_limit_is_refused_in_little_memory() {
    let one = View::new(&[1f32], &[]).unwrap();
    let repeated = |shape: &[usize]| one.broadcast_to(shape).unwrap();
    let [tall, wide, vast] = [[1 << 22, 1], [1, 1 << 22], [1 << 44, 1]].map(|it| repeated(&it));
    let (deep, whole) = (repeated(&[1; 18]), Slices::offsets(&[0, 1]));
    let (taller, wider) = (repeated(&[1 << 40, 1]), repeated(&[1, 1 << 40]));
    let series = vec![1f32; 10_000];
    Isa::detect();
    CAP.set(ALLOCATED.get() + (64 << 10));
    let too_deep = [
        View::new(&[1f32], &[1; 33]).err(),
        reduce_all_pairs(op::Euclidean, &deep, &deep).run().err(),
    ];
    let too_many = [
        one.broadcast_to(&[1 << 32, 1 << 31]).err(),
        reduce_pair(op::Euclidean, &taller, &wider).run().err(),
        reduce_all_pairs(op::Euclidean, &taller, &taller).run().err(),
        broadcast(op::Sub, &taller, &wider).run().err(),
        reduce_groups(op::Sum, &wider, 0, Groups::labels(&[0], 1 << 40)).run().err(),
        reduce_groups(op::Sum, &[1f32], 0, Groups::labels(&[0], usize::MAX)).run().err(),
    ];
    // Each result has 64 TiB, except that the medians in windows need only more than the cap.
    let too_large = [
        reduce(op::Sum, &vast).axis(1).run().err(),
        reduce_slices(op::Sum, &vast, 1, whole).run().err(),
        reduce_pair(op::Euclidean, &tall, &wide).axes(&[]).run().err(),
        reduce_all_pairs(op::Euclidean, &tall, &tall).run().err(),
        reduce_all_pairs(op::Euclidean, &tall, &tall).smallest(usize::MAX).err(),
        broadcast(op::Sub, &tall, &wide).run().err(),
        normalize(op::Softmax, &vast).run().err(),
        scan(op::Sum, &vast, 1).run().err(),
        reduce(op::Median, &vast).axis(1).run().err(),
        select(&vast).smallest(1 << 44).err(),
        reduce_groups(op::Median, &[1f32; 2], 0, Groups::labels(&[1, 0], 1 << 44)).run().err(),
        reduce_windows(op::Median, &series, 0, Windows::full(9901)).run().err(),
        reduce_windows(op::Sum, &one.broadcast_to(&[1 << 50]).unwrap(), 0, Windows::full(1 << 50))
            .run()
            .err(),
        lanefold::Accumulator::new(op::Sum).axis(1).update(&vast).err(),
        reduce_groups(op::Sum, &[1f32; 2], 0, Groups::labels(&[0, 1], 1 << 44)).run().err(),
        reduce_groups(op::Sum, &[1f32; 2], 0, Groups::labels(&[1, 0], 1 << 44)).run().err(),
        lanefold::Accumulator::new(op::Sum)
            .update_groups(&[1f32], 0, Groups::labels(&[0], 1 << 44))
            .err(),
    ];
    CAP.set(usize::MAX);
    assert!(
        too_deep.iter().all(|it| matches!(it, Some(Error::RankTooHigh { .. }))),
        "{too_deep:?}"
    );
    assert!(
        too_many.iter().all(|it| matches!(it, Some(Error::SizeOverflow { .. }))),
        "{too_many:?}"
    );
    assert!(
        too_large.iter().all(|it| matches!(it, Some(Error::Allocation { .. }))),
        "{too_large:?}"
    );
}
