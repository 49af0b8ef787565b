// Runs the threads of a warp as fibres, which take turns wherever they shuffle.
//
// Warps run one after the other, and out of order. That suits kernels whose warps share nothing but atomic
// operations, and so there is no shared memory and no __syncthreads.

#include "warps.h"

#include <setjmp.h>
#include <ucontext.h>

#include <cstdio>
#include <cstdlib>

namespace stand_in {

Index thread_index, group_index, group_count;

void fail(const char* fault) {
    std::fprintf(stderr, "stand-in GPU: %s\n", fault);
    std::abort();
}

namespace {

constexpr unsigned WARP = 32;

struct Fibre {
    // swapcontext would make a system call at every turn.
    jmp_buf resume;
    unsigned threads;
    unsigned long long value, received;
    int source;
    alignas(16) char stack[256 << 10];
};

Fibre fibres[WARP];
jmp_buf scheduler;
// A bit for each fibre that can run, and for each that waits in a shuffle.
unsigned ready, waiting;
unsigned running;
const Kernel* current_kernel;
const void* current_argument;

[[gnu::noinline]] void yield() {
    if (!_setjmp(fibres[running].resume)) _longjmp(scheduler, 1);
}

[[gnu::noinline]] void resume() {
    if (!_setjmp(scheduler)) _longjmp(fibres[running].resume, 1);
}

void run_threads() {
    for (;;) {
        yield();
        current_kernel->run(current_argument);
    }
}

[[gnu::noinline]] void start_fibre() {
    ucontext_t context;
    getcontext(&context);
    context.uc_stack = {fibres[running].stack, 0, sizeof(Fibre::stack)};
    makecontext(&context, run_threads, 0);
    if (!_setjmp(scheduler)) setcontext(&context);
}

// Completes the shuffle among `threads`, if all of them have come to it.
void release(unsigned threads) {
    if ((waiting & threads) != threads) return;
    unsigned votes = 0;
    for (unsigned rest = threads; rest; rest &= rest - 1) {
        const Fibre& fibre = fibres[__builtin_ctz(rest)];
        if (fibre.threads != threads) return;
        if (fibre.value) votes |= rest & -rest;
    }
    for (unsigned rest = threads; rest; rest &= rest - 1) {
        Fibre& fibre = fibres[__builtin_ctz(rest)];
        fibre.received = fibre.source == BALLOT ? votes : fibres[fibre.source].value;
    }
    waiting &= ~threads;
    ready |= threads;
}

}  // namespace

unsigned long long exchange(unsigned threads, unsigned long long value, int source) {
    if (!(threads >> running & 1)) fail("a thread shuffles, but is not in its own mask");
    if (source != BALLOT && !(threads >> source & 1)) fail("a shuffle reads a thread outside its mask");
    Fibre& fibre = fibres[running];
    fibre.threads = threads;
    fibre.value = value;
    fibre.source = source;
    waiting |= 1u << running;
    release(threads);
    yield();
    return fibre.received;
}

void run_grid(const Kernel& kernel, const void* argument, unsigned groups, unsigned threads) {
    static bool have_started;
    for (running = 0; !have_started && running < WARP; running++) start_fibre();
    have_started = true;

    // Each launch takes the other direction, so that no kernel can rely on either.
    static bool is_backwards;
    is_backwards = !is_backwards;
    current_kernel = &kernel;
    current_argument = argument;
    group_count.x = groups;
    const unsigned long per_group = threads / WARP, warps = groups * per_group;
    for (unsigned long turn = 0; turn < warps; turn++) {
        unsigned long warp = is_backwards ? warps - 1 - turn : turn;
        group_index.x = warp / per_group;
        for (ready = ~0u; ready;) {
            running = is_backwards ? WARP - 1 - __builtin_clz(ready) : __builtin_ctz(ready);
            ready &= ~(1u << running);
            thread_index.x = warp % per_group * WARP + running;
            resume();
        }
        if (waiting) fail("some threads wait in a shuffle that the others of its mask never reach");
    }
}

}  // namespace stand_in
