//! Each op and type, in every loop.

use lanefold::cuda;

use crate::data::{Data, offsets, random};
use crate::harness::{Agreement, Case, REORDERED, Reduced, check};
use crate::pairs::{Name, Visitor, visit_all};
use crate::values::{Number, Numbers};

/// Each side of every length at which the order of operations changes, for some type.
fn lens() -> impl Iterator<Item = usize> {
    (0..=9).chain([
        15, 16, 17, 31, 32, 33, 63, 64, 65, 100, 129, 256, 257, 300, 1039, 1040, 2079, 2080, 4200,
    ])
}

/// Takes every second pair, so that two tests share the work.
struct Checker {
    takes_next: bool,
    checked: usize,
}

impl Visitor for Checker {
    const TAKES_ALL: bool = option_env!("LANEFOLD_TEST_FULL").is_some();

    fn visit<O: cuda::Reduction<T, Output: Numbers>, T: Number>(&mut self, name: Name, op: O) {
        self.takes_next = !self.takes_next;
        if self.takes_next {
            return;
        }
        // One call has all the kinds of floats, so that only some of its results need a retry. Integers take a call for
        // each kind, since one overflow fails a whole call.
        let kinds = [Data::Wild, Data::Tame, Data::Huge, Data::Tiny, Data::Special];
        for kinds in kinds.chunks(if T::RANGE.is_some() { kinds.len() } else { 1 }) {
            // The last slice has several blocks of any type.
            let long = (kinds[0] == Data::Wild).then_some((Data::Wild, 70_000 / size_of::<T>()));
            let slices = Vec::from_iter(
                kinds.iter().flat_map(|&kind| lens().map(move |len| (kind, len))).chain(long),
            );
            let each = slices.iter().flat_map(|&(kind, len)| std::iter::repeat_n(kind, len));
            let data: Vec<T> =
                each.enumerate().map(|(index, kind)| kind.element(random(1, index))).collect();
            check(
                op,
                &data,
                &Case::line(offsets(slices.iter().map(|slice| slice.1))),
                Agreement::SameBits,
            );
        }

        // A product's error grows with its factors.
        let columns = Case::packed(&[3300, 3], Reduced::Axes(vec![0]));
        let (kind, agreement) = match name.op.ends_with("Prod") {
            true => (
                if T::RANGE.is_some() { Data::Tame } else { Data::Tiny },
                Agreement::Within(6600.0),
            ),
            false => (Data::Tame, REORDERED),
        };
        check(op, &kind.elements::<T>(2, columns.data_len()), &columns, agreement);
        self.checked += 1;
    }
}

fn check_half(takes_next: bool) {
    let mut checker = Checker { takes_next, checked: 0 };
    visit_all(&mut checker);
    assert!(checker.checked >= 35, "only {} pairs were checked", checker.checked);
}

#[test]
fn slices_have_the_bits_of_the_cpu_and_columns_agree_for_half_of_the_ops() {
    check_half(true);
}

#[test]
fn slices_have_the_bits_of_the_cpu_and_columns_agree_for_the_other_half() {
    check_half(false);
}
