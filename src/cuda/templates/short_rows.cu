// Short rows: a few threads fold each result, so that a warp reads several neighbouring rows.

KERNEL(fold_short_rows) {
    Team team = team_of(FEW_SHIFT);
    // Every team reaches the same shuffles, so they can name the whole warp, which is quicker.
    if (!IS_SHIFTED) team.threads = ALL_THREADS;
    run_tasks(job, team, [&](const Source& source, u32 len) {
        // The exception is the shortest rows of a variance, which each thread folds alone, in one lane.
        bool is_in_turn = IS_SHIFTED && len <= IN_TURN;
        return fold_block<0, false, 4>(job, source, is_in_turn ? Team{} : team, 0, len);
    });
}
