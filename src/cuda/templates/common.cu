// What all kernels share: their threads, the range of a slice, and how a range is cut into parts.

// Every kernel takes one job. The 1 lets the compiler use more registers, where it would otherwise spill some.
#define KERNEL(name) extern "C" __global__ void __launch_bounds__(GROUP_THREADS, 1) name(const __grid_constant__ Job job)

constexpr u32 ALL_THREADS = ~0u;

INLINE u64 thread_number() { return (u64)blockIdx.x * GROUP_THREADS + threadIdx.x; }

INLINE u64 thread_count() { return (u64)gridDim.x * GROUP_THREADS; }

struct Range {
    u64 start, len;
};

// The bits of index number `at`. Those of a signed type are its value, unless that is negative.
INLINE u64 read_index(const Indices& indices, u64 at) {
    if (indices.is_wide) return __ldg((const u64*)indices.address + at);
    return __ldg((const u32*)indices.address + at);
}

// Whatever the indices hold, the range lies inside the axis.
INLINE Range slice_range(const Indices& indices, u64 slice) {
    u64 at = slice << indices.are_pairs;
    u64 start = min(read_index(indices, at), indices.axis_len);
    u64 end = min(read_index(indices, at + 1), indices.axis_len);
    return {start, end > start ? end - start : 0};
}

// How many parts of 2^shift elements `len` elements make. The last also takes up to `leftover` more.
INLINE u64 count_parts(u64 len, u32 shift, u32 leftover) {
    return len > leftover ? ((len - leftover - 1) >> shift) + 1 : 1;
}

// Part number `number`, of `count`.
INLINE Range part_of(Range whole, u32 shift, u64 number, u64 count) {
    u64 before = number << shift;
    return {whole.start + before, number + 1 < count ? 1ull << shift : whole.len - before};
}
