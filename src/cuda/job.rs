//! What the host and the kernels both read. Each struct and constant is written once, for Rust and for C.
//!
//! A *line* is all the elements at one index of the kept axes, numbered along the reduced ones. A result is
//! made of a line, or of a slice of one. It is cut into *blocks*, which fix the order of operations. A power of
//! two of those is a *piece*, and so a subtree of the merges. A *task* folds one piece of one result.

use bytemuck::{Pod, Zeroable};

use crate::MAX_RANK;
use crate::engine::kernel::{in_turn, order};

macro_rules! constants {
    ($($(#[$doc:meta])* $name:ident = $value:expr;)*) => {
        $($(#[$doc])* pub(super) const $name: usize = $value;)*

        pub(super) const CONSTANTS: &[(&str, usize)] = &[$((stringify!($name), $name)),*];
    };
}

constants! {
    WARP_THREADS = 32;
    /// The threads in what CUDA calls a block. Here that word is for elements.
    GROUP_THREADS = 256;
    /// A piece has up to 2 to this power of blocks, so that 32 bits count its elements.
    PIECE_DEPTH = 16;
    /// A block of an op has up to 2 to this power of its retry's blocks.
    RETRY_DEPTH = 6;
    /// Each level of the merges between pieces takes 2 to this power of totals to one.
    MERGE_SHIFT = 5;
    PASS_ROUNDS = order::PASS_ROUNDS;
    IN_TURN = in_turn::IN_TURN;
    /// The most numbers in the result of one op.
    MAX_FIELDS = 16;
    /// Where no axis is reduced, one of length 1 is added.
    MAX_AXES = MAX_RANK + 1;
}

macro_rules! field_type {
    ($type:ident) => {
        $type
    };
    ($type:ident $len:tt) => {
        [$type; $len]
    };
}

macro_rules! structs {
    ($(
        $(#[$doc:meta])*
        $name:ident { $($(#[$field_doc:meta])* $field:ident: $type:ident $([$len:tt])?,)* }
    )*) => {
        $(
            $(#[$doc])*
            #[derive(Clone, Copy, Pod, Zeroable)]
            #[repr(C)]
            pub(super) struct $name {
                $($(#[$field_doc])* pub(super) $field: field_type!($type $($len)?),)*
            }
        )*

        pub(super) const STRUCTS: &str = concat!($(
            "\nstruct ", stringify!($name), " {\n",
            $("    ", stringify!($type), " ", stringify!($field), $("[", stringify!($len), "]",)? ";\n",)*
            "};\n",
        )*);
    };
}

// Every field has 64 bits, so both languages lay them out alike. Pointers are addresses on the device.
structs! {
    /// A length, and what divides by it with one multiplication. A GPU has no instruction that divides.
    Divisor { len: u64, multiplier: u64, shift: u64, }

    /// As [`crate::engine::axes::Axis`].
    Axis { divisor: Divisor, stride: i64, mask_stride: i64, target: i64, }

    /// The indices of some slices of an axis. A call on whole lines has 0 slices.
    Indices { address: u64, count: u64, slices: u64, is_wide: u64, is_signed: u64, are_pairs: u64, axis_len: u64, }

    /// An entry in the list of tasks, where slices differ too much to have one task each.
    Piece { slice: u64, number: u64, }

    /// What kernels report to the host. It starts as zeros.
    Status {
        /// The place of the first negative index, with its bits inverted.
        negative: u64,
        /// The length of the longest slice, and how many are longer than a short row.
        longest: u64,
        not_short: u64,
        /// The blocks in those slices that have several.
        blocks: u64,
        /// The entries in the list.
        listed: u64,
        has_faults: u64,
        has_overflow: u64,
    }

    /// The argument of every kernel.
    Job {
        /// The first element of the first line, its flag in the mask, and its first result.
        input: u64,
        mask: u64,
        output: u64,
        value_bytes: u64,
        status: u64,
        /// A byte for each result, or 0 if none can need a retry.
        faults: u64,
        /// Room for a total of each task, if any result has several pieces.
        totals: u64,
        /// The pieces, if they are listed.
        list: u64,
        /// The number of a task is `(outer_line × cuts + cut) × inner_lines + inner_line`. A *cut* is an entry in the
        /// list, or else a slice, or else a piece.
        tasks: u64,
        /// How many a team takes at once, which is at most its threads.
        bundle: u64,
        lines: u64,
        inner_lines: Divisor,
        cuts: Divisor,
        /// The elements of a whole line, and how often axes of stride 0 repeat each.
        len: u64,
        repeats: u64,
        indices: Indices,
        /// The lengths of the slices that this launch takes. A survey counts those longer than `longest`.
        shortest: u64,
        longest: u64,
        /// Whether the sliced axis has a stride of 0.
        slices_repeat: u64,
        /// From one slice's result to the next one's.
        slice_target: i64,
        /// Logarithms: of the threads that fold a piece of a column, and of the elements in a block and a piece.
        team_shift: u64,
        block_shift: u64,
        piece_shift: u64,
        /// The last block also takes up to this many more elements, which make no whole round.
        leftover: u64,
        /// The logarithm of the pieces that each total already holds, at this level of the merges.
        span_shift: u64,
        params: u64[4],
        /// The bits of each number in the result for no elements, and whether the caller chose it.
        empty: u64[MAX_FIELDS],
        has_if_empty: u64,
        /// The reduced axes come first, and then the kept ones.
        reduced_rank: u64,
        kept_rank: u64,
        axes: Axis[MAX_AXES],
    }
}

impl Divisor {
    /// For a length above 0, by the method of Granlund and Montgomery. The multiplier has a 65th bit, which the
    /// kernels add.
    pub(super) fn new(len: u64) -> Self {
        let power = len.next_power_of_two();
        let multiplier = (u128::from(power - len) << 64) / u128::from(len) + 1;
        Self { len, multiplier: multiplier as u64, shift: power.ilog2().into() }
    }
}

impl Job {
    /// How many parts of `2^shift` elements `len` elements make, as the kernels count them.
    pub(super) fn count_parts(&self, len: u64, shift: u64) -> u64 {
        len.saturating_sub(self.leftover).div_ceil(1 << shift).max(1)
    }
}
