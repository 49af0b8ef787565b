// Rust's names for numbers, and the conversions whose meaning differs between C and Rust.

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef signed char i8;
typedef short i16;
typedef int i32;
typedef long long i64;
typedef float f32;
typedef double f64;

#define INLINE static __device__ __forceinline__

// A float as an integer, as `as` gives it. C leaves NaN and what is out of range undefined.
template <class Integer, class Float>
INLINE Integer saturate(Float x, Integer lowest, Integer highest) {
    return x != x ? 0 : x <= (Float)lowest ? lowest : x >= (Float)highest ? highest : (Integer)x;
}

INLINE f32 odd_neighbour(f32 nearest, bool is_too_large, bool is_too_small) {
    return __uint_as_float((__float_as_uint(nearest) - is_too_large) | is_too_large | is_too_small);
}

// The number itself if an f32 holds it, and else the neighbour whose last bit is 1. Rounding that to
// a half float is the same as rounding the number once.
INLINE f32 round_to_odd(f64 x) {
    f64 size = fabs(x), rounded = fabs((f64)(f32)x);
    return odd_neighbour((f32)x, rounded > size, rounded < size);
}

INLINE f32 round_to_odd(u64 x) {
    u64 rounded = saturate<u64>((f32)x, 0, ~0ull);
    return odd_neighbour((f32)x, rounded > x, rounded < x);
}

INLINE f32 round_to_odd(i64 x) {
    return x < 0 ? -round_to_odd(0 - (u64)x) : round_to_odd((u64)x);
}

// NVRTC comes with no header for half floats. Any other compiler must supply this function.
#ifdef __CUDACC__
INLINE f32 widen_f16(u16 bits) {
    f32 wide;
    asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(bits));
    return wide;
}
#endif
