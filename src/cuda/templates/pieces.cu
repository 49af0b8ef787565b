// Long rows and columns: a team folds each piece, block by block.
//
// Along a row, the team's threads read neighbouring elements. Down columns, neighbouring teams do. A team
// then has one thread, unless so few columns adjoin that a warp must read several rows at once.

// Cuts `len` elements as `count_parts` does, and merges the totals of the parts as a tree. `len` is above 0.
template <u32 DEPTH, class Fold>
INLINE Total fold_parts(u32 start, u32 len, u32 shift, u32 leftover, Fold fold) {
    u32 last = len > leftover ? (len - leftover - 1) >> shift : 0;
    return merge_tree<DEPTH>(last + 1, [&](u32 number) {
        return fold(start + (number << shift), number < last ? 1 << shift : len - (number << shift));
    });
}

INLINE Total fold_piece(const Job& job, const Source& source, Team team, u32 piece_len) {
    const auto fold = [&](u32 start, u32 len) {
        return fold_block<OWN_LANES_SHIFT, IS_SHIFTED, 8>(job, source, team, start, len);
    };
    return fold_parts<PIECE_DEPTH>(0, piece_len, job.block_shift, job.leftover, [&](u32 start, u32 len) {
        if (!IS_RETRY) return fold(start, len);
        // As on the CPU, a retry cuts each of its op's blocks into blocks of its own.
        u32 round_shift = team.shift + OWN_LANES_SHIFT;
        return fold_parts<RETRY_DEPTH>(start, len, round_shift + STEPS_SHIFT, (1 << round_shift) - 1, fold);
    });
}

KERNEL(fold_pieces) {
    const Team team = team_of(IS_ROWS ? ROW_TEAM_SHIFT : job.team_shift);
    run_tasks(job, team, [&](const Source& source, u32 len) {
        return len > 0 ? fold_piece(job, source, team, len) : Total{};
    });
}
