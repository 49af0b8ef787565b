// One level of the merges between pieces. Each thread takes the task of the same number in `fold_pieces`.
//
// The totals that are left lie 2^span_shift pieces apart. The first of each 2^MERGE_SHIFT takes in the rest.

KERNEL(merge_pieces) {
    for (u64 number = thread_number(); number < job.tasks; number += thread_count()) {
        Task task;
        if (!find_task(job, number, task)) continue;
        u64 pieces = count_parts(task.range.len, job.piece_shift, job.leftover);
        u64 span = 1ull << job.span_shift, reach = span << MERGE_SHIFT;
        if (pieces <= span || task.piece & (reach - 1)) continue;

        Total* totals = (Total*)job.totals + number;
        u32 count = count_parts(min(pieces - task.piece, reach), job.span_shift, 0);
        const auto load = [&](u32 at) { return totals[min(at, count - 1) * span * job.inner_lines.len]; };
        // Four loads at a time wait for memory only once.
        Total total = merge_tree<MERGE_SHIFT - 2>((count + 3) / 4, [&](u32 four) {
            u32 at = 4 * four;
            Total a = load(at), b = load(at + 1), c = load(at + 2), d = load(at + 3);
            if (at + 1 < count) a = merge(a, b);
            if (at + 3 < count) c = merge(c, d);
            return at + 2 < count ? merge(a, c) : a;
        });
        if (pieces <= reach) {
            write_result(job, task, total);
        } else {
            *totals = total;
        }
    }
}
