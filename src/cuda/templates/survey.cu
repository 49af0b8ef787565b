// The kernels that look only at the indices of slices, and so serve every op.

// Finds the first negative index, and measures the slices for the host to share them out.
KERNEL(survey) {
    const Indices& indices = job.indices;
    Status found = {};
#pragma unroll 4
    for (u64 at = thread_number(); at < indices.count; at += thread_count()) {
        u64 sign = read_index(indices, at) >> (indices.is_wide ? 63 : 31);
        if (sign & indices.is_signed) found.negative = max(found.negative, ~at);
        bool starts_slice = at + 1 < indices.count && !(at & indices.are_pairs);
        u64 len = starts_slice ? slice_range(indices, at >> indices.are_pairs).len : 0;
        u64 blocks = count_parts(len, job.block_shift, job.leftover);
        found.longest = max(found.longest, len);
        found.not_short += len > job.longest;
        found.blocks += blocks > 1 ? blocks : 0;
    }
    for (u32 distance = WARP_THREADS / 2; distance > 0; distance /= 2) {
        found.negative = max(found.negative, __shfl_down_sync(ALL_THREADS, found.negative, distance));
        found.longest = max(found.longest, __shfl_down_sync(ALL_THREADS, found.longest, distance));
        found.not_short += __shfl_down_sync(ALL_THREADS, found.not_short, distance);
        found.blocks += __shfl_down_sync(ALL_THREADS, found.blocks, distance);
    }
    if (threadIdx.x % WARP_THREADS > 0) return;
    Status* status = (Status*)job.status;
    if (found.negative) atomicMax(&status->negative, found.negative);
    if (found.longest) atomicMax(&status->longest, found.longest);
    if (found.not_short) atomicAdd(&status->not_short, found.not_short);
    if (found.blocks) atomicAdd(&status->blocks, found.blocks);
}

// Lists each piece of the slices that have at least `job.shortest` elements. The pieces of one slice
// follow each other. The order of the slices varies from run to run, and no result depends on it.
KERNEL(list_pieces) {
    const u32 lane = threadIdx.x % WARP_THREADS;
    Piece* list = (Piece*)job.list;
    for (u64 first = thread_number() - lane; first < job.indices.slices; first += thread_count()) {
        u64 slice = first + lane;
        u64 len = slice < job.indices.slices ? slice_range(job.indices, slice).len : 0;
        u64 pieces = len >= job.shortest ? count_parts(len, job.piece_shift, job.leftover) : 0;
        if (!__ballot_sync(ALL_THREADS, pieces > 0)) continue;

        // One atomic addition takes the room for all of the warp's slices.
        u64 end = pieces, room = 0;
        for (u32 distance = 1; distance < WARP_THREADS; distance *= 2) {
            u64 earlier = __shfl_up_sync(ALL_THREADS, end, distance);
            if (lane >= distance) end += earlier;
        }
        if (lane == WARP_THREADS - 1) room = atomicAdd(&((Status*)job.status)->listed, end);
        u64 place = __shfl_sync(ALL_THREADS, room, WARP_THREADS - 1) + end - pieces;
        if (pieces > 0) list[place] = {slice, 0};

        // A huge slice has thousands more, so the whole warp writes those.
        for (u32 owners = __ballot_sync(ALL_THREADS, pieces > 1); owners; owners &= owners - 1) {
            u32 owner = __ffs(owners) - 1;
            u64 start = __shfl_sync(ALL_THREADS, place, owner);
            u64 count = __shfl_sync(ALL_THREADS, pieces, owner);
            for (u64 number = 1 + lane; number < count; number += WARP_THREADS) {
                list[start + number] = {first + owner, number};
            }
        }
    }
}
