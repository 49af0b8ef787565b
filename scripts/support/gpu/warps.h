#pragma once

#include "device.h"

namespace stand_in {

// Runs every thread of a launch. Only one call may be under way at a time.
void run_grid(const Kernel& kernel, const void* argument, unsigned groups, unsigned threads);

// Ends the process, for what a GPU leaves undefined.
[[noreturn]] void fail(const char* fault);

}  // namespace stand_in
