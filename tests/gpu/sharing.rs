//! However the work is shared out, each slice has the bits that it has on the CPU.

use lanefold::{cuda, op};

use crate::data::{Data, offsets, random};
use crate::harness::Agreement::SameBits;
use crate::harness::{Case, Reduced, check, device};

/// A sum shows the order of the merges, and a position where each piece starts.
#[track_caller]
fn check_slices(case: &Case) {
    let data = Data::Wild.elements::<f32>(6, case.data_len());
    check((op::Sum, op::ArgMax), &data, case, SameBits);
}

fn random_lens(count: usize, below: u64) -> impl Iterator<Item = usize> {
    (0..count).map(move |at| (random(7, at) % below) as usize)
}

#[test]
fn many_tiny_slices() {
    check_slices(&Case::line(offsets(random_lens(20_000, 9))));
}

#[test]
fn a_few_huge_slices_merge_in_several_levels() {
    check_slices(&Case::line(offsets([2048 * 1030 + 40, 2048 * 33, 2048 * 7 + 31])));
}

#[test]
fn mostly_short_slices_among_longer_ones() {
    let lens = random_lens(3000, 30).enumerate().map(|(at, len)| {
        len * [1, 1, 1, 1, 20, 1, 1][at % 7] + [0, 70_000][usize::from(at % 997 == 5)]
    });
    check_slices(&Case::line(offsets(lens)));
}

#[test]
fn mostly_long_slices_among_short_ones() {
    check_slices(&Case::line(offsets(random_lens(200, 5000).chain([0, 3, 64]))));
}

#[test]
fn slices_of_many_lines() {
    let cuts = offsets([5, 0, 9000, 70, 2100]);
    check_slices(&Case::packed(&[2, 3, 11_175], Reduced::Offsets(-1, cuts)));
}

/// Small integers have exact sums in any order, so columns must give just the CPU's.
#[test]
fn long_slices_of_narrow_and_wide_columns() {
    for (width, most) in [(2, 70_000), (5, 9000), (40, 2500)] {
        for lens in [vec![3, most, 0, 700], [vec![0; 9], vec![most, 1]].concat()] {
            let cuts = offsets(lens);
            let case = Case::packed(
                &[2, *cuts.last().unwrap() as usize, width],
                Reduced::Offsets(1, cuts),
            );
            let data = Vec::from_iter((0..case.data_len()).map(|at| (random(8, at) % 100) as f32));
            check((op::Sum, op::ArgMax), &data, &case, SameBits);
        }
    }
}

/// The ranges overlap, and all have the same elements, so the CPU need fold only one.
#[test]
fn so_much_work_that_a_piece_has_several_blocks() {
    let (device, data) = (device(), Data::Wild.elements::<f32>(9, 2048 * 1005 + 17));
    let ranges =
        device.upload(&[0, data.len() as i64].repeat(140)).unwrap().reshape(&[140, 2]).unwrap();
    let x = device.upload(&data).unwrap();
    let sums = cuda::reduce_slices(op::Sum, &x, 0, cuda::Slices::ranges(&ranges)).run().unwrap();
    assert_eq!(sums.download().unwrap().as_slice(), [lanefold::sum(&data); 140]);
}

/// Each team takes a bundle of them, and the last bundle is not whole.
#[test]
fn very_many_slices_that_are_short_or_just_long() {
    for (count, below, least) in [(800_001, 6, 0), (70_001, 9, 63)] {
        let case = Case::line(offsets(random_lens(count, below).map(|len| least + len)));
        check(op::Sum, &Data::Wild.elements::<f32>(6, case.data_len()), &case, SameBits);
    }
}

#[test]
fn more_tasks_than_a_launch_has_threads() {
    let (device, rows) = (device(), 4_300_000);
    let x = device.upload(&Vec::from_iter((0..=rows).map(|at| at as f32))).unwrap();
    let sums =
        cuda::reduce(op::Sum, &x.strided(&[rows, 2], &[1, 1], 0).unwrap()).axis(1).run().unwrap();
    assert!(
        sums.download().unwrap().iter().enumerate().all(|(at, &sum)| sum == (2 * at + 1) as f32)
    );
}
