//! The labels that groups are tested with.

use std::fmt;

use lanefold::Groups;

use crate::masks::mix;
use crate::pairs::Results;
use crate::parts::{Member, Parting, Parts};

/// A label for each position on the one axis that a layout reduces. A negative one is in no group.
pub struct Labels {
    labels: Vec<i64>,
    count: usize,
    /// Picks the type that the labels are passed in.
    label_type: u64,
}

impl Labels {
    pub fn new(labels: impl IntoIterator<Item = i64>, count: usize) -> Self {
        Self { labels: labels.into_iter().collect(), count, label_type: 0 }
    }

    /// Even, and in no order.
    pub fn scattered(len: usize, count: usize) -> Self {
        Self::new((0..len).map(|at| (mix(at) % count) as i64), count)
    }

    /// Of an axis of `len`, in no more than `most` groups. They are even, skewed, sorted, in runs or in turn, and in some
    /// lists a few are negative.
    pub fn random(len: usize, most: usize, seed: u64) -> Self {
        let noise = |at: usize| mix(at ^ seed as usize >> 1);
        let pick = |choice: usize, limit: usize| noise(usize::MAX / 2 - choice) % limit;
        let count = [1, 2, 3, 7, 40, 130, 600, 5000][pick(0, 8)].min(most);
        let label = |at: usize| match pick(1, 6) {
            _ if pick(2, 4) == 0 && noise(at + len).is_multiple_of(5) => -1 - at as i64 % 3,
            0 => (noise(at) % count) as i64 >> (noise(at + 1) % 12),
            1 => (noise(at / 37) % count) as i64,
            2 => (at % count) as i64,
            _ => (noise(at) % count) as i64,
        };
        let mut labels = Vec::from_iter((0..len).map(label));
        if pick(1, 6) == 3 {
            labels.sort_unstable();
        }
        Self { labels, count, label_type: seed }
    }

    pub fn with_groups<R>(&self, then: &dyn Fn(Groups<'_>) -> R) -> R {
        macro_rules! pass_as {
            ($($number:literal: $type:ty),*) => {$(
                let labels: Result<Vec<$type>, _> = self.labels.iter().map(|&it| i128::from(it).try_into()).collect();
                if let (Ok(labels), $number) = (labels, self.label_type % 10) {
                    return then(self.lend_as(Groups::labels(&labels, self.count)));
                }
            )*};
        }
        pass_as!(1: i8, 2: u8, 3: i16, 4: u16, 5: i32, 6: u32, 7: u64, 8: usize, 9: isize);
        then(self.lend_as(Groups::labels(&self.labels, self.count)))
    }

    fn lend_as<'a>(&self, groups: Groups<'a>) -> Groups<'a> {
        if self.labels.iter().any(|&it| it < 0) { groups.skip_negative() } else { groups }
    }
}

impl Parts for Labels {
    fn count(&self) -> usize {
        self.count
    }

    fn members(&self, _: usize) -> Vec<Option<Vec<Member>>> {
        let mut groups = vec![Vec::new(); self.count];
        for (at, &label) in self.labels.iter().enumerate().filter(|it| *it.1 >= 0) {
            groups[label as usize].push(Member { position: at, index: at });
        }
        groups.into_iter().map(Some).collect()
    }

    fn lend(&self, then: &dyn Fn(Parting<'_>) -> Results) -> Results {
        self.with_groups(&|groups| then(Parting::Groups(groups)))
    }
}

impl fmt::Debug for Labels {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { labels, count, label_type } = self;
        write!(
            f,
            "{count} groups, whose labels have type {} and start {:?}",
            label_type % 10,
            &labels[..labels.len().min(40)]
        )
    }
}
