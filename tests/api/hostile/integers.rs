//! Lists of labels, ids and offsets, in several integer types.

use super::draw::Draw;

/// Labels or ids. A number that does not fit the type wraps, and so may become negative.
pub enum Integers {
    U8(Vec<u8>),
    I8(Vec<i8>),
    I16(Vec<i16>),
    U32(Vec<u32>),
    I32(Vec<i32>),
    I64(Vec<i64>),
    Usize(Vec<usize>),
}

/// Evaluates `$then` with `$list` as a list of the integers' own type.
macro_rules! with_list {
    ($integers:expr, |$list:ident| $then:expr) => {
        with_list!($integers, $list, $then, U8 I8 I16 U32 I32 I64 Usize)
    };
    ($integers:expr, $list:ident, $then:expr, $($variant:ident)*) => {
        match $integers {
            $($crate::hostile::integers::Integers::$variant($list) => $then,)*
        }
    };
}

pub(super) use with_list;

impl Integers {
    /// `len` numbers that are probably below `limit`. They follow a pattern, since the bytes are too few for a long list.
    pub fn draw(draw: &mut Draw<'_>, len: usize, limit: usize, has_negatives: bool) -> Self {
        let (seed, run) = (draw.below(256), draw.pick(&[1, 1, 3, 40]));
        let used = limit.min(draw.pick(&[1, 3, 100, usize::MAX, usize::MAX])).max(1);
        let first = if draw.one_in(4) { limit.saturating_sub(used) } else { 0 };
        let mut list = Vec::from_iter(
            (0..len).map(|at| first + ((at / run + seed).pow(2) / 3 + at / run) % used),
        );
        if has_negatives {
            list.iter_mut().skip(seed % 4).step_by(1 + seed % 7).for_each(|it| *it = !(seed % 3));
        }
        if draw.one_in(3) {
            list.sort_unstable_by_key(|&it| it as isize);
        }
        if len > 0 && draw.one_in(6) {
            list[draw.below(len)] = draw.spoil(limit, 1);
        }
        macro_rules! cast {
            ($variant:ident) => {
                Self::$variant(list.iter().map(|&it| it as _).collect())
            };
        }
        match draw.below(7) {
            0 => cast!(I32),
            1 => cast!(I64),
            2 => cast!(I16),
            3 => cast!(I8),
            4 => cast!(U8),
            5 => cast!(U32),
            _ => Self::Usize(list),
        }
    }

    pub fn values(&self) -> Vec<i128> {
        with_list!(self, |list| list.iter().map(|&it| it as i128).collect())
    }
}

/// The offsets or the ends of some ranges, in each type that those may have.
pub enum Bounds {
    Usize(Vec<usize>),
    I64(Vec<i64>),
    I32(Vec<i32>),
}

/// Evaluates `$then` with `$list` as a list of the bounds' own type.
macro_rules! with_bounds {
    ($bounds:expr, |$list:ident| $then:expr) => {
        $crate::hostile::integers::with_bounds!($bounds, $list, $then, Usize I64 I32)
    };
    ($bounds:expr, $list:ident, $then:expr, $($variant:ident)*) => {
        match $bounds {
            $($crate::hostile::integers::Bounds::$variant($list) => $then,)*
        }
    };
}

pub(super) use with_bounds;

impl Bounds {
    pub fn draw(draw: &mut Draw<'_>, list: Vec<usize>) -> Self {
        match draw.below(3) {
            0 => Self::Usize(list),
            1 => Self::I64(list.iter().map(|&it| it as i64).collect()),
            _ => Self::I32(list.iter().map(|&it| it as i32).collect()),
        }
    }

    /// The start and the end of each range, unless a bound is negative.
    pub fn ranges(&self, are_pairs: bool) -> Option<Vec<[usize; 2]>> {
        let mut values: Vec<i128> =
            with_bounds!(self, |list| list.iter().map(|&it| it as i128).collect());
        values.truncate(values.len() - if are_pairs { values.len() % 2 } else { 0 });
        let ranges = values.windows(2).step_by(if are_pairs { 2 } else { 1 });
        values
            .iter()
            .all(|&it| it >= 0)
            .then(|| ranges.map(|it| [it[0] as usize, it[1] as usize]).collect())
    }
}
