// What CUDA C has built in, for g++. The stand-in for NVRTC puts it before each kernel's source.
// It includes no header, which keeps each compilation short.

#pragma once

namespace stand_in {

struct Index {
    unsigned x;
};

// Those of the thread that is running.
extern Index thread_index, group_index, group_count;

// With this as the source, `exchange` gives a bit for each thread whose value is not 0.
constexpr int BALLOT = -1;

// Waits until all of `threads` have called it, and returns the value of thread `source` of the warp.
unsigned long long exchange(unsigned threads, unsigned long long value, int source);

template <class Argument>
void call(void (*kernel)(Argument), const void* argument) {
    kernel(*static_cast<const Argument*>(argument));
}

template <class Argument>
constexpr unsigned long argument_bytes(void (*)(Argument)) {
    return sizeof(Argument);
}

struct Kernel {
    void (*run)(const void* argument);
    unsigned long argument_bytes;
};

}  // namespace stand_in

#ifdef STAND_IN_DEVICE_CODE

#define STAND_IN_KERNEL(name)                                                           \
    extern "C" const stand_in::Kernel stand_in_##name = {                               \
        [](const void* argument) { stand_in::call(name, argument); }, stand_in::argument_bytes(name)};

#define __global__
#define __device__
#define __forceinline__ inline
#define __grid_constant__
#define __launch_bounds__(...)
#define threadIdx stand_in::thread_index
#define blockIdx stand_in::group_index
#define gridDim stand_in::group_count

#define fabs __builtin_fabs
#define fma __builtin_fma
#define fmaf __builtin_fmaf
#define sqrt __builtin_sqrt
#define sqrtf __builtin_sqrtf
#define __ffs __builtin_ffs
#define __popcll __builtin_popcountll
#define __ldg(pointer) (*(pointer))
#define __umul64hi(a, b) ((unsigned long long)((unsigned __int128)(a) * (b) >> 64))
#define __float_as_uint(x) __builtin_bit_cast(unsigned, (float)(x))
#define __uint_as_float(x) __builtin_bit_cast(float, (unsigned)(x))
#define __double_as_longlong(x) __builtin_bit_cast(long long, (double)(x))
#define __longlong_as_double(x) __builtin_bit_cast(double, (long long)(x))
#define widen_f16(x) ((float)__builtin_bit_cast(_Float16, (unsigned short)(x)))

static inline float with_gpu_nan(float x) { return x != x ? __uint_as_float(0x7fffffff) : x; }

template <class T>
static T min(T a, T b) {
    return a < b ? a : b;
}

template <class T>
static T max(T a, T b) {
    return a > b ? a : b;
}

// One thread runs at a time, so these need nothing atomic.
template <class T>
static T atomicAdd(T* place, T value) {
    return (*place += value) - value;
}

template <class T>
static void atomicMax(T* place, T value) {
    *place = max(*place, value);
}

template <class T>
static T __shfl_sync(unsigned threads, T value, unsigned source, unsigned width = 32) {
    return stand_in::exchange(threads, value, threadIdx.x % 32 / width * width + source % width);
}

// In these two, a thread whose source lies outside its `width` threads gets its own value.
template <class T>
static T __shfl_down_sync(unsigned threads, T value, unsigned distance, unsigned width = 32) {
    unsigned own = threadIdx.x % 32;
    return __shfl_sync(threads, value, own % width + distance < width ? own + distance : own);
}

template <class T>
static T __shfl_up_sync(unsigned threads, T value, unsigned distance) {
    unsigned own = threadIdx.x % 32;
    return __shfl_sync(threads, value, own >= distance ? own - distance : own);
}

static inline unsigned __ballot_sync(unsigned threads, bool vote) {
    return stand_in::exchange(threads, vote, stand_in::BALLOT);
}

#endif
