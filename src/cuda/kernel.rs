//! The kernels, and the source of each: the op's functions, between some constants and the loop templates.

use std::any::TypeId;

use super::job::{CONSTANTS, STRUCTS, WARP_THREADS};
use super::table::Folder;
use super::value::Field;

/// How the elements of a line lie in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Walk {
    Contiguous,
    Strided,
    SeveralAxes,
}

/// The loops that an op has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Loop {
    ShortRows(Walk),
    Rows(Walk),
    Columns(Walk),
    Merge,
}

/// Each is compiled when it is first launched.
#[derive(Clone, Copy)]
pub(super) enum Kernel<'a> {
    Survey,
    ListPieces,
    /// A loop of an op or of its retry, whose results are cast to these fields.
    Of(&'a Folder, Loop, &'a [Field]),
}

/// All that a kernel's source follows from. Those that serve every op share one source.
pub(super) type SourceKey = Option<(TypeId, bool, Loop, Vec<Field>)>;

impl Folder {
    /// The threads that fold a piece of a row. Each has several lanes if there are more than a warp has threads.
    pub(super) fn row_team(&self) -> usize {
        self.traits.round.min(WARP_THREADS)
    }
}

fn constants(constants: &[(&str, usize)]) -> String {
    constants.iter().map(|(name, value)| format!("constexpr u32 {name} = {value};\n")).collect()
}

impl Kernel<'_> {
    /// That of its function in the source.
    pub(super) fn name(&self) -> &'static std::ffi::CStr {
        match self {
            Self::Survey => c"survey",
            Self::ListPieces => c"list_pieces",
            Self::Of(_, Loop::ShortRows(_), _) => c"fold_short_rows",
            Self::Of(_, Loop::Rows(_) | Loop::Columns(_), _) => c"fold_pieces",
            Self::Of(_, Loop::Merge, _) => c"merge_pieces",
        }
    }

    pub(super) fn key(&self) -> SourceKey {
        let &Self::Of(folder, its_loop, output) = self else { return None };
        Some(((folder.id)(), folder.is_retry, its_loop, output.to_vec()))
    }

    pub(super) fn source(&self) -> String {
        const BLOCK: &str =
            concat!(include_str!("templates/team.cu"), "\n", include_str!("templates/block.cu"));
        let numbers = include_str!("templates/numbers.cu");
        let common = [numbers, &constants(CONSTANTS), STRUCTS, include_str!("templates/common.cu")]
            .join("\n");
        let &Self::Of(folder, its_loop, output) = self else {
            return common + "\n" + include_str!("templates/survey.cu");
        };
        let (walk, templates) = match its_loop {
            Loop::ShortRows(walk) => (walk, &[BLOCK, include_str!("templates/short_rows.cu")][..]),
            Loop::Rows(walk) | Loop::Columns(walk) => {
                (walk, &[BLOCK, include_str!("templates/pieces.cu")][..])
            }
            Loop::Merge => (Walk::SeveralAxes, &[include_str!("templates/merge.cu")][..]),
        };
        let (is_rows, log) =
            (matches!(its_loop, Loop::Rows(_)), |power: usize| power.ilog2() as usize);
        let own = constants(&[
            ("CONTIGUOUS", Walk::Contiguous as usize),
            ("SEVERAL_AXES", Walk::SeveralAxes as usize),
            ("WALK", walk as usize),
            ("IS_ROWS", is_rows.into()),
            ("IS_MASKED", folder.is_masked.into()),
            ("IS_SHIFTED", folder.traits.shifted.into()),
            ("IS_RETRY", folder.is_retry.into()),
            ("FEW", folder.few),
            ("FEW_SHIFT", log(folder.few)),
            ("STEPS_SHIFT", log(folder.steps)),
            ("ROW_TEAM_SHIFT", log(folder.row_team())),
            (
                "OWN_LANES_SHIFT",
                if is_rows { log(folder.traits.round / folder.row_team()) } else { 0 },
            ),
        ]);
        let shared = [include_str!("templates/task.cu"), include_str!("templates/totals.cu")];
        [&[&*common, &own, &(folder.print)(output)], &shared[..], templates].concat().join("\n")
    }
}
