// What happens to totals: they merge as a tree, and the last of each result is finished.

template <class Change>
INLINE void move_positions(Total& total, Change change) {
#pragma unroll
    for (u32 at = 0; at < TOTAL_FIELDS; at++) {
        if (POSITION_FIELDS >> at & 1) total.field[at] = change(total.field[at]);
    }
}

// Merges `count` leaves, which are at most 2^DEPTH, in the tree that the CPU uses.
template <u32 DEPTH, class Leaf>
INLINE Total merge_tree(u32 count, Leaf leaf) {
    // The totals of whole subtrees, one for each bit that is set in `number`.
    Total pending[DEPTH];
    u32 depth = 0;
#pragma unroll 1
    for (u32 number = 0;; number++) {
        Total total = leaf(number);
        bool is_last = number + 1 == count;
#pragma unroll 1
        for (u32 carries = number; is_last ? depth > 0 : carries & 1; carries >>= 1) {
            total = merge(pending[--depth], total);
        }
        if (is_last) return total;
        pending[depth++] = total;
    }
}

// Merges `repeats` copies of a total, by doubling.
INLINE Total repeat(Total power, u64 repeats) {
    Total total = power;
#pragma unroll 1
    for (bool has_any = false;; power = merge(power, power)) {
        if (repeats & 1) {
            total = has_any ? merge(total, power) : power;
            has_any = true;
        }
        if (!(repeats >>= 1)) return total;
    }
}

// A *fault* is a result that needs a retry. Every result says whether it is one, if the op may have any.
INLINE void note_fault(const Job& job, const Task& task, bool is_fault) {
    if (!job.faults) return;
    ((u8*)job.faults)[task.result] = is_fault;
    if (is_fault) ((Status*)job.status)->has_faults = 1;
}

INLINE void write_empty(const Job& job, const Task& task) {
    write_words(job.empty, task.place);
    note_fault(job, task, false);
}

INLINE void write_result(const Job& job, const Task& task, Total total) {
    const u64 count = task.range.len * task.repeats;
    if (task.repeats > 1) total = repeat(total, task.repeats);
    move_positions(total, [&](u64 at) { return locate(job, 0, job.reduced_rank, at).target; });
    if (job.has_if_empty && is_vacant(total)) return write_empty(job, task);
    finish(total, count, job.params, task.place);
    if (!IS_RETRY) {
        note_fault(job, task, needs_retry(total, count, job.params));
    } else if (excess(total, count, job.params)) {
        ((Status*)job.status)->has_overflow = 1;
    }
}
