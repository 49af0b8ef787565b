// From the number of a task to its elements and its result.

// Divides `number`, which is under 2^63, and returns the remainder.
INLINE u64 take_digit(u64& number, const Divisor& divisor) {
    u64 whole = number;
    number = (__umul64hi(whole, divisor.multiplier) + whole) >> divisor.shift;
    return whole - number * divisor.len;
}

struct Offsets {
    i64 input, mask, target;
};

// Where element number `number` of `rank` axes is. They start at `job.axes[first]`, which varies fastest.
INLINE Offsets locate(const Job& job, u32 first, u32 rank, u64 number) {
    Offsets offsets = {};
#pragma unroll 1
    for (u32 at = first; at < first + rank; at++) {
        const Axis& axis = job.axes[at];
        i64 index = at + 1 < first + rank ? take_digit(number, axis.divisor) : number;
        offsets.input += index * axis.stride;
        offsets.mask += index * axis.mask_stride;
        offsets.target += index * axis.target;
    }
    return offsets;
}

// One piece of one result.
struct Task {
    // The first element of the line, and its flag in the mask.
    const Element* elements;
    const u8* flags;
    // The result's elements in that line, and how often axes of stride 0 repeat each.
    Range range;
    u64 repeats;
    u64 piece;
    // The result's number, and where it goes.
    u64 result;
    u8* place;
};

// Returns false if this launch has nothing to do for that number.
INLINE bool find_task(const Job& job, u64 number, Task& task) {
    u64 line = 0, cut = number, slice = 0;
    Offsets offsets = {};
    if (job.lines > 1) {
        line = number;
        cut = 0;
        if (job.cuts.len > 1) {
            u64 inner = take_digit(number, job.inner_lines);
            cut = take_digit(number, job.cuts);
            line = number * job.inner_lines.len + inner;
        }
        offsets = locate(job, job.reduced_rank, job.kept_rank, line);
    }
    task.range = {0, job.len};
    task.repeats = job.repeats;
    task.piece = cut;
    if (job.indices.slices > 0) {
        Piece piece = {cut, 0};
        if (job.list) {
            if (cut >= ((const Status*)job.status)->listed) return false;
            piece = ((const Piece*)job.list)[cut];
        }
        slice = piece.slice;
        task.piece = piece.number;
        task.range = slice_range(job.indices, slice);
        if (task.range.len < job.shortest || task.range.len > job.longest) return false;
        if (job.slices_repeat && task.range.len > 0) {
            task.repeats = task.range.len;
            task.range.len = 1;
        }
    }
    task.elements = (const Element*)job.input + offsets.input;
    task.flags = (const u8*)job.mask + offsets.mask;
    task.result = slice * job.lines + line;
    task.place = (u8*)job.output + (offsets.target + (i64)slice * job.slice_target) * (i64)job.value_bytes;
    return !IS_RETRY || ((const u8*)job.faults)[task.result];
}
