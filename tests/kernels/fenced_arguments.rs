//! Masks, indices, labels, ids and outputs that touch unreadable pages, as the inputs do, for every length up to a few
//! of the widest vectors.

#![cfg(unix)]

use bytemuck::{CheckedBitPattern, NoUninit};
use lanefold::{Bitmap, Error, Groups, Isa, Slices, View, ViewMut, Windows, op};
use lanefold::{
    broadcast, broadcast_in_place, reduce, reduce_all_pairs, reduce_groups, reduce_pair,
    reduce_slices, reduce_windows, scan, select,
};

use crate::guard_pages::Fenced;
use crate::harness::{ISAS, effort};
use crate::masks::mix;

/// A place for each argument of a call, at the start of readable memory or at its end.
struct Places<'a> {
    fences: std::slice::IterMut<'a, Fenced>,
    at_end: bool,
}

impl<'a> Places<'a> {
    fn put<T: NoUninit + CheckedBitPattern>(&mut self, values: &[T]) -> &'a mut [T] {
        let bytes = self.fences.next().unwrap().place(bytemuck::cast_slice(values), self.at_end);
        bytemuck::checked::cast_slice_mut(bytes)
    }

    /// Has `write` fill an output with no gaps, a reversed one and one with gaps.
    fn expect<T>(
        &mut self,
        expected: &[T],
        filler: T,
        write: &dyn Fn(&mut ViewMut<'_, T>) -> Result<(), Error>,
    ) where
        T: NoUninit + CheckedBitPattern + PartialEq + std::fmt::Debug,
    {
        let (len, fences) = (expected.len(), std::slice::from_mut(self.fences.next().unwrap()));
        for stride in [1isize, -1, 2] {
            let mut wanted = vec![filler; (len - 1) * stride.unsigned_abs() + 1];
            let data = Places { fences: fences.iter_mut(), at_end: self.at_end }.put(&wanted);
            let first = if stride < 0 { len - 1 } else { 0 };
            write(&mut ViewMut::strided(data, &[len], &[stride], first).unwrap()).unwrap();
            for (index, &value) in (0..).zip(expected) {
                wanted[first.wrapping_add_signed(index * stride)] = value;
            }
            assert_eq!(data, wanted, "with a stride of {stride}");
        }
    }
}

fn for_each_length(check: fn(usize, &mut Places<'_>, Isa)) {
    let mut fences = Vec::from_iter((0..12).map(|_| Fenced::new(1, 4)));
    for len in 1..=effort(270, 70) {
        for (&isa, at_end) in ISAS.iter().flat_map(|isa| [(isa, false), (isa, true)]) {
            check(len, &mut Places { fences: fences.iter_mut(), at_end }, isa);
        }
    }
}

/// Small whole numbers, whose sums are exact.
fn numbers(len: usize) -> Vec<f32> {
    Vec::from_iter((0..len).map(|at| (mix(at) % 19) as f32))
}

#[test]
fn masks() {
    for_each_length(|len, places, isa| {
        let flags =
            Vec::from_iter((0..len).map(|at| at + 1 == len || mix(at + len).is_multiple_of(2)));
        let mut bits = vec![0; (len + len % 11).div_ceil(8)];
        for (bit, &flag) in (len % 11..).zip(&flags) {
            bits[bit / 8] |= u8::from(flag) << (bit % 8);
        }
        let (x, flags) = (&*places.put(&numbers(len)), &*places.put(&flags));
        let (bytes, bitmap) =
            (&*places.put(&vec![7u8; len]), Bitmap::new(places.put(&bits), len % 11));
        let passed = || (0..len).filter(|&at| flags[at]);
        let (total, first) = (Ok(passed().map(|at| x[at]).sum()), Ok(passed().next().unwrap()));
        assert_eq!(reduce(op::Sum, x).mask(flags).isa(isa).scalar(), total);
        assert_eq!(reduce(op::Sum, x).mask(bitmap).isa(isa).scalar(), total);
        assert_eq!(reduce(op::ArgMax, bytes).mask(flags).isa(isa).scalar(), first);
        let whole = || reduce_slices(op::Sum, x, 0, Slices::offsets(&[0, 999])).isa(isa);
        assert_eq!(whole().mask(flags).scalar(), total);
        assert_eq!(whole().mask(bitmap).scalar(), total);
        let distance = reduce_pair(op::Euclidean, x, &[0.0]).mask(flags).isa(isa).scalar();
        assert_eq!(distance, Ok(passed().map(|at| x[at] * x[at]).sum::<f32>().sqrt()));

        let rows = View::new(x, &[len]).unwrap().broadcast_to(&[3, len]).unwrap();
        let columns = Vec::from_iter((0..len).map(|at| if flags[at] { 3.0 * x[at] } else { 0.0 }));
        places.expect(&columns, 0.5, &|out| {
            reduce(op::Sum, &rows).axis(0).mask(flags).isa(isa).run_into(out)
        });
    });
}

#[test]
fn indices() {
    for_each_length(|len, places, isa| {
        let x = &*places.put(&numbers(3 * len));
        let narrow = &*places.put(&Vec::from_iter((0..=len).map(|at| 3 * at as i32)));
        let wide = &*places.put(&Vec::from_iter((0..len as u64).map(|at| [3 * at, 3 * at + 3])));
        let sums = Vec::from_iter(x.chunks(3).map(|three| three.iter().sum::<f32>()));
        for slices in [Slices::offsets(narrow), Slices::ranges(wide)] {
            places.expect(&sums, 0.5, &|out| {
                reduce_slices(op::Sum, x, 0, slices).isa(isa).run_into(out)
            });
        }
    });
}

/// Long lines fill panels, which are read and written where they lie.
#[test]
fn scans_and_windows() {
    for_each_length(|len, places, isa| {
        let len = len * [1, 7][len % 2];
        let x = &*places.put(&numbers(len));
        let sums = |window: usize| {
            Vec::from_iter(
                (1..=len).map(|end| x[end.saturating_sub(window)..end].iter().sum::<f32>()),
            )
        };
        let totals = Vec::from_iter(
            x.iter().scan(0.0, |total, x| Some(*total + x).inspect(|it| *total = *it)),
        );
        places.expect(&totals, 0.5, &|out| scan(op::Sum, x, 0).isa(isa).run_into(out));
        for window in [3, 10] {
            places.expect(&sums(window), 0.5, &|out| {
                reduce_windows(op::Sum, x, 0, Windows::trailing(window)).isa(isa).run_into(out)
            });
        }
    });
}

/// Panels are read where they lie, and end with a vector that overlaps the one before.
#[test]
fn selections() {
    for_each_length(|len, places, isa| {
        let (x, flags) = (&*places.put(&numbers(3 * len)), &*places.put(&vec![true; 3 * len]));
        let (columns, mask) =
            (View::new(x, &[3, len]).unwrap(), View::new(flags, &[3, len]).unwrap());
        let sorted = |at: usize| {
            let mut column = [0, 1, 2].map(|row| x[row * len + at]);
            column.sort_by(f32::total_cmp);
            column
        };
        let medians = Vec::from_iter((0..len).map(|at| sorted(at)[1]));
        places.expect(&medians, 0.5, &|out| {
            reduce(op::Median, &columns).axis(0).isa(isa).run_into(out)
        });
        let (lowest, _) = select(&columns).axis(0).mask(&mask).isa(isa).smallest(3).unwrap();
        assert_eq!(lowest.into_vec(), Vec::from_iter((0..len).flat_map(sorted)));
        assert_eq!(
            select(x).mask(flags).isa(isa).largest(2).unwrap().0[0],
            x.iter().copied().fold(0.0, f32::max)
        );
    });
}

#[test]
fn labels_ids_and_weights() {
    for_each_length(|len, places, isa| {
        let x = &*places.put(&numbers(3 * len));
        let (line, rows) = (&x[..len], &View::new(x, &[3, len]).unwrap());
        let labels = &*places.put(&Vec::from_iter((0..len).map(|at| (mix(at) % 3) as u8)));
        let members = |group| (0..len).filter(move |&at| labels[at] == group);
        let sums = [0, 1, 2].map(|group| members(group).map(|at| line[at]).sum::<f32>());
        places.expect(&sums, 0.5, &|out| {
            reduce_groups(op::Sum, line, 0, Groups::labels(labels, 3)).isa(isa).run_into(out)
        });
        let grouped =
            reduce_groups(op::Sum, rows, 0, Groups::labels(&[0, 1, 0], 2)).isa(isa).run().unwrap();
        let outer = Vec::from_iter((0..len).map(|at| x[at] + x[2 * len + at]));
        assert_eq!(grouped.as_slice(), [&outer, &x[len..2 * len]].concat());

        let (ids, weights) = (&*places.put(&[2i16, 0]), &*places.put(&[2f32, 2.0]));
        let bag = || reduce_slices(op::Sum, rows, 0, Slices::offsets(&[0, 2])).take(ids).isa(isa);
        assert_eq!(bag().run().unwrap().as_slice(), outer);
        assert!(
            bag()
                .weights(weights)
                .run()
                .unwrap()
                .into_vec()
                .into_iter()
                .eq(outer.iter().map(|it| 2.0 * it))
        );
        let dot = reduce_slices(op::Sum, x, 0, Slices::offsets(&[0, 999]))
            .take(labels)
            .weights(line)
            .isa(isa);
        assert_eq!(
            dot.scalar(),
            Ok((0..len).map(|at| x[usize::from(labels[at])] * line[at]).sum())
        );
    });
}

#[test]
fn outputs() {
    for_each_length(|len, places, isa| {
        let data = &*places.put(&numbers(3 * len));
        let (line, rows) = (&data[..len], &View::new(data, &[len, 3]).unwrap());
        let columns = &View::new(data, &[3, len]).unwrap();
        let row_sums = Vec::from_iter(data.chunks(3).map(|row| row.iter().sum::<f32>()));
        let column_sums =
            Vec::from_iter((0..len).map(|at| data[at..].iter().step_by(len).sum::<f32>()));
        places.expect(&row_sums, 0.5, &|out| reduce(op::Sum, rows).axis(1).isa(isa).run_into(out));
        places.expect(&column_sums, 0.5, &|out| {
            reduce(op::Sum, columns).axis(0).isa(isa).run_into(out)
        });
        let more = Vec::from_iter(column_sums.iter().map(|sum| sum + 0.5));
        places.expect(&more, 0.5, &|out| {
            reduce(op::Sum, columns).axis(0).isa(isa).accumulate_into(out)
        });
        places.expect(&row_sums, 0.5, &|out| {
            reduce_pair(op::Dot, rows, &[1.0; 3]).axis(1).isa(isa).run_into(out)
        });
        let less = Vec::from_iter(line.iter().map(|x| 0.5 - x));
        places.expect(&less, 0.25, &|out| broadcast(op::Sub, 0.5, line).isa(isa).run_into(out));
        places.expect(&less, 0.5, &|out| broadcast_in_place(op::Sub, out, line).isa(isa).run());
        let below = Vec::from_iter(line.iter().map(|&x| x < 9.0));
        places.expect(&below, true, &|out| broadcast(op::Less, line, 9.0).isa(isa).run_into(out));

        let pooled = places.put(&vec![0.5f32; len]);
        let call = reduce_slices(op::Sum, columns, 0, Slices::offsets(&[0, 3])).isa(isa);
        call.run_into(&mut ViewMut::new(pooled, &[1, len]).unwrap()).unwrap();
        assert_eq!(pooled, column_sums);
        let (table, ones) =
            (places.put(&vec![0.5f32; 4 * len]), View::new(&[1.0; 12], &[4, 3]).unwrap());
        let call = reduce_all_pairs(op::Dot, &ones, rows).isa(isa);
        call.run_into(&mut ViewMut::new(table, &[4, len]).unwrap()).unwrap();
        assert_eq!(table, row_sums.repeat(4));
    });
}
