// Teams of threads, and the loop that takes them through their tasks.

// The 2^shift neighbouring threads of a warp that fold a block together.
struct Team {
    u32 shift, member;
    // Those that reach each of its shuffles: its own, or the whole warp if all its teams take the same branches.
    u32 threads;
};

INLINE Team team_of(u32 shift) {
    u32 size = 1 << shift, in_warp = threadIdx.x % WARP_THREADS, member = in_warp & (size - 1);
    return {shift, member, ALL_THREADS >> (WARP_THREADS - size) << (in_warp - member)};
}

// The value that one member of the team has. The whole warp must call it.
template <class Value>
INLINE Value of_member(Team team, u32 member, Value value) {
    if (team.shift == 0) return value;
    if (sizeof(Value) == 8) return __shfl_sync(ALL_THREADS, (u64)value, member, 1 << team.shift);
    return __shfl_sync(ALL_THREADS, (u32)value, member, 1 << team.shift);
}

// The elements of a piece.
struct Source {
    // The first of them, and its flag. Over several axes, they are those of the line, and `start` counts from there.
    const Element* elements;
    const u8* flags;
    u64 start;
};

INLINE Source source_of_member(const Job& job, Team team, u32 member, const Task& task, u64 start) {
    i64 stride = WALK == CONTIGUOUS ? 1 : job.axes[0].stride, skipped = WALK == SEVERAL_AXES ? 0 : start;
    Source source = {(const Element*)of_member(team, member, (u64)(task.elements + skipped * stride))};
    if (IS_MASKED) source.flags = (const u8*)of_member(team, member, (u64)(task.flags + skipped * job.axes[0].mask_stride));
    if (WALK == SEVERAL_AXES) source.start = of_member(team, member, start);
    return source;
}

// Runs all the tasks. `fold(source, len)` gives the team's first member the total of a piece, which may be empty.
//
// Finding a task and writing its result take longer than folding a few hundred elements. So where there are many tasks,
// a team takes a *bundle* of them. Each member finds one, the team folds them in turn, and each member writes its own.
template <class Fold>
INLINE void run_tasks(const Job& job, Team team, Fold fold) {
    const u32 teams = WARP_THREADS >> team.shift, bundle = job.bundle;
    const u64 step = thread_count() / WARP_THREADS * teams * bundle;
    for (u64 first = thread_number() / WARP_THREADS * teams * bundle; first < job.tasks; first += step) {
        // In each turn, neighbouring teams have neighbouring tasks.
        u64 number = first + team.member * teams + (threadIdx.x % WARP_THREADS >> team.shift);
        Task task = {};
        bool has_task = team.member < bundle && number < job.tasks && find_task(job, number, task);
        if (!__ballot_sync(ALL_THREADS, has_task)) continue;
        u64 pieces = count_parts(task.range.len, job.piece_shift, job.leftover);
        Range piece = has_task ? part_of(task.range, job.piece_shift, task.piece, pieces) : Range{};

        Total own = {};
#pragma unroll 1
        for (u32 member = 0; member < bundle; member++) {
            Source source = source_of_member(job, team, member, task, piece.start);
            Total total = fold(source, of_member(team, member, (u32)piece.len));
#pragma unroll
            for (u32 at = 0; at < TOTAL_FIELDS; at++) total.field[at] = of_member(team, 0, total.field[at]);
            if (member == team.member) own = total;
        }

        if (!has_task) continue;
        move_positions(own, [&](u64 at) { return piece.start + at; });
        if (piece.len == 0) {
            write_empty(job, task);
        } else if (pieces == 1) {
            write_result(job, task, own);
        } else {
            ((Total*)job.totals)[number] = own;
        }
    }
}
