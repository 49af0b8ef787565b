// Folds one block, in the order that docs/numerics.md gives for a row.

struct Input {
    Element element;
    u8 flag;
};

// Element number `start + at` of the piece. The loads of a batch share a `start`, and so an address in a register.
INLINE Input read(const Job& job, const Source& source, u64 start, u32 at) {
    Offsets offsets;
    if (WALK == SEVERAL_AXES) {
        offsets = locate(job, 0, job.reduced_rank, source.start + start + at);
    } else {
        i64 stride = WALK == CONTIGUOUS ? 1 : job.axes[0].stride, mask_stride = job.axes[0].mask_stride;
        offsets = {(i64)start * stride + at * stride, (i64)start * mask_stride + at * mask_stride};
    }
    return {__ldg(source.elements + offsets.input), IS_MASKED ? __ldg(source.flags + offsets.mask) : (u8)1};
}

// Halves the lanes down to FEW, the lanes of a short row, which then merge as a tree. Only the first `used` have elements.
template <u32 EACH>
INLINE State merge_team(State (&lanes)[EACH], Team team, u32 used) {
    const u32 size = 1 << team.shift, few = min(size, FEW);
#pragma unroll
    for (u32 half = EACH / 2; half > 0; half /= 2) {
#pragma unroll
        for (u32 own = 0; own < half; own++) lanes[own] = merge_lanes(lanes[own], lanes[own + half]);
    }
    State state = lanes[0];
    for (u32 left = size; left > 1; left /= 2) {
        u32 distance = left > few ? left / 2 : few / left;
        State other;
#pragma unroll
        for (u32 at = 0; at < STATE_FIELDS; at++) {
            other.field[at] = __shfl_down_sync(team.threads, (Shuffled)state.field[at], distance, size);
        }
        if (team.member + distance < used) state = merge_lanes(state, other);
    }
    return state;
}

// Deals the block to 2^EACH_SHIFT lanes in each thread of the team. Only the first member gets the total.
//
// A *round* has an element for each lane. A block with several lanes in a thread has at least one. A variance HAS_PASSES:
// it starts afresh every PASS_ROUNDS rounds, and merges those states.
template <u32 EACH_SHIFT, bool HAS_PASSES, u32 BATCH>
INLINE Total fold_block(const Job& job, const Source& source, Team team, u32 start, u32 len) {
    constexpr u32 EACH = 1 << EACH_SHIFT;
    const u32 round = EACH << team.shift, rounds = len >> (EACH_SHIFT + team.shift);
    const auto lane_number = [&](u32 own) { return (own << team.shift) + team.member; };

    // What is left after the last whole round goes to the last lanes, or with no round, to the first.
    const u32 tail_start = rounds > 0 ? len - round : 0;
    const auto has_tail = [&](u32 at) { return at >= rounds * round && at < len; };
    Input tail[EACH] = {};
#pragma unroll
    for (u32 own = 0; own < EACH; own++) {
        u32 at = tail_start + lane_number(own);
        if (has_tail(at)) tail[own] = read(job, source, start, at);
    }

    State lanes[EACH] = {}, pass[EACH] = {};
#pragma unroll 1
    for (u32 done = 0; done < rounds; done += BATCH) {
        // Memory is slow to answer, so a batch of loads starts before any step waits for one.
        Input batch[BATCH * EACH] = {};
        const u32 left = rounds - done, own_first = done * round + team.member;
#pragma unroll
        for (u32 index = 0; index < BATCH * EACH; index++) {
            if (index < EACH || index / EACH < left) batch[index] = read(job, source, start + own_first, index << team.shift);
        }
#pragma unroll
        for (u32 index = 0; index < BATCH * EACH; index++) {
            u32 at = own_first + (index << team.shift);
            Input x = batch[index];
            State& state = pass[index % EACH];
            if (index < EACH && (HAS_PASSES ? done % PASS_ROUNDS : done) == 0) {
                state = first(x.element, x.flag, at, job.params);
            } else if (index < EACH || index / EACH < left) {
                state = step(state, x.element, x.flag, at, job.params);
            }
        }
        if (HAS_PASSES && (done + BATCH) % PASS_ROUNDS != 0 && left > BATCH) continue;
#pragma unroll
        for (u32 own = 0; own < EACH; own++) {
            lanes[own] = HAS_PASSES && done >= PASS_ROUNDS ? merge_lanes(lanes[own], pass[own]) : pass[own];
        }
    }

#pragma unroll
    for (u32 own = 0; own < EACH; own++) {
        u32 at = tail_start + lane_number(own);
        Input x = tail[own];
        if (!has_tail(at)) continue;
        lanes[own] = rounds > 0 ? step(lanes[own], x.element, x.flag, at, job.params)
                                : first(x.element, x.flag, at, job.params);
    }

    Total total = promote(merge_team(lanes, team, len));
    move_positions(total, [&](u64 at) { return start + at; });
    return total;
}
