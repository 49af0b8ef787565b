//! Makes the compiler emit the kernels that `scripts/asm` asks for, under names that it can find.
//!
//! For every op and type there is a table called `probe.OP.TYPE`. It holds the kernels' addresses if
//! `LANEFOLD_PROBE` has both words, or `all` or `sample` in their place, and zeros otherwise.

#![allow(unsafe_code, non_upper_case_globals)]

#[path = "../../../tests/kernels/sample.rs"]
mod sample;

use lanefold::__private::{
    Declaration, Declared, Masked, grid_address, loop_addresses, map_address, normalize_addresses,
    ragged_addresses, running_addresses, scatter_address, taken_address,
};
use lanefold::{
    Element, Elementwise, Isa, Normalization, PairReduction, RealElement, Reduction,
    for_each_broadcast, for_each_normalization, for_each_pair_reduction, for_each_reduction, op,
};

/// The instruction set whose position in [`Isa::ALL`] is `LANEFOLD_PROBE_ISA`.
const ISA: Isa = match option_env!("LANEFOLD_PROBE_ISA") {
    Some(digits) => match usize::from_str_radix(digits, 10) {
        Ok(position) => Isa::ALL[position],
        Err(_) => panic!("LANEFOLD_PROBE_ISA must be a number"),
    },
    None => Isa::Baseline,
};

/// Whether `word` is in `LANEFOLD_PROBE`, where each word has a space on both sides.
const fn is_wanted(word: &str) -> bool {
    let Some(words) = option_env!("LANEFOLD_PROBE") else { return false };
    let (word, mut words) = (word.as_bytes(), words.as_bytes());
    while words.len() >= word.len() {
        let mut same = 0;
        while same < word.len() && words[same] == word[same] {
            same += 1;
        }
        if same == word.len() {
            return true;
        }
        words = words.split_at(1).1;
    }
    false
}

macro_rules! is_wanted {
    ($word:ident) => {
        is_wanted(concat!(" ", stringify!($word), " "))
    };
}

/// The loops of any reduction, those for slices, the grid and that of a broadcast, those of `normalize`, those
/// for groups and ids, and those for scans and windows.
#[repr(C)]
struct Addresses(
    [*const (); 3],
    [*const (); 3],
    [*const (); 2],
    [*const (); 2],
    [*const (); 2],
    [*const (); 7],
);

const NO_LOOPS: [*const (); 3] = [std::ptr::null(); 3];

const NEITHER: [*const (); 2] = [std::ptr::null(); 2];

const NONE: Addresses =
    Addresses(NO_LOOPS, NO_LOOPS, NEITHER, NEITHER, NEITHER, [std::ptr::null(); 7]);

// SAFETY: the addresses are never used at run time.
unsafe impl Sync for Addresses {}

const fn of_one_input<O: Reduction<T>, T: Element>(isa: Isa) -> Addresses {
    of_declaration::<Declared<O, T>, T>(isa)
}

const fn of_declaration<O: Declaration<T>, T: Element>(isa: Isa) -> Addresses {
    Addresses { 0: loop_addresses::<O, T>(isa), 1: ragged_addresses::<O, T>(isa), ..NONE }
}

const fn of_groups_and_ids<O: Reduction<T>, T: Element>(isa: Isa) -> Addresses {
    Addresses {
        4: [scatter_address::<Declared<O, T>, T>(isa), taken_address::<Declared<O, T>, T>(isa)],
        ..NONE
    }
}

const fn of_scans<O: Reduction<T>, T: Element>(isa: Isa) -> Addresses {
    Addresses { 5: running_addresses::<Declared<O, T>, T>(isa), ..NONE }
}

const fn of_two_inputs<O: PairReduction<T>, T: Element>(isa: Isa) -> Addresses {
    let grid = [grid_address::<Declared<O, T>, T>(isa), std::ptr::null()];
    Addresses { 0: loop_addresses::<Declared<O, T>, T>(isa), 2: grid, ..NONE }
}

const fn of_broadcast<O: Elementwise<T>, T: Element>(isa: Isa) -> Addresses {
    Addresses { 2: [std::ptr::null(), map_address::<O::Declared, T>(isa)], ..NONE }
}

const fn of_normalization<O: Normalization<T>, T: RealElement>(isa: Isa) -> Addresses {
    Addresses { 3: normalize_addresses::<O::Declared, T>(isa), ..NONE }
}

macro_rules! probe {
    ($find:ident: $op:ident = $reduction:ty, $type:ident = $element:ty) => {
        paste::paste! {
            // SAFETY: no other symbol starts with `probe.`.
            #[unsafe(export_name = concat!("probe.", stringify!($op), ".", stringify!($type)))]
            static [<$op _ $type>]: Addresses = if is_wanted!(all)
                || is_wanted!(sample) && sample::is_in_sample(stringify!($op), stringify!($type))
                || is_wanted!($op) && is_wanted!($type)
            {
                $find::<$reduction, $element>(ISA)
            } else {
                NONE
            };
        }
    };
}

macro_rules! probe_reduction {
    // Alone it reads no element, so its loop has no vector work.
    (Count, $function:ident, f32, $element:ty) => {
        probe!(of_one_input: Count = op::SkipNan<op::Count>, f32 = $element);
    };
    ($op:ident, $function:ident, $name:ident, $element:ty) => {
        probe!(of_one_input: $op = op::$op, $name = $element);
    };
}

macro_rules! probe_pair {
    ($op:ident, $function:ident, $name:ident, $element:ty) => {
        probe!(of_two_inputs: $op = op::$op, $name = $element);
    };
}

macro_rules! probe_broadcast {
    ($op:ident, $name:ident, $element:ty) => {
        probe!(of_broadcast: $op = op::$op, $name = $element);
    };
}

macro_rules! probe_normalization {
    ($op:ident, $name:ident, $element:ty) => {
        probe!(of_normalization: $op = op::$op, $name = $element);
    };
}

for_each_reduction!(probe_reduction);
for_each_pair_reduction!(probe_pair);
for_each_broadcast!(probe_broadcast);
for_each_normalization!(probe_normalization);

// A filter is the same code before any op, so these stand for the rest.
probe!(of_one_input: SkipNanSum = op::SkipNan<op::Sum>, f32 = f32);
probe!(of_declaration: MaskedSum = Masked<op::Sum>, f32 = f32);

// So are the loops for groups and for ids.
probe!(of_groups_and_ids: GroupedSum = op::Sum, f32 = f32);
probe!(of_groups_and_ids: GroupedVar = op::Var, f32 = f32);
probe!(of_groups_and_ids: GroupedArgMax = op::ArgMax, f32 = f32);

// And those for scans and windows.
probe!(of_scans: RunningSum = op::Sum, f32 = f32);
probe!(of_scans: RunningMean = op::Mean, f32 = f32);
probe!(of_scans: RunningMax = op::Max, f32 = f32);
probe!(of_scans: RunningVar = op::Var, f32 = f32);
probe!(of_scans: RunningArgMax = op::ArgMax, f32 = f32);
