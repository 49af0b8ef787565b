// A stand-in for libcuda.so.1, with one GPU. NVIDIA's own header checks its signatures.
//
// It is stricter than a GPU where that shows faults. Work runs only once its stream is waited for. New memory holds
// no zeros, and starts or ends at a page that cannot be read.

#include <cuda.h>
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "warps.h"

namespace {

constexpr size_t MEMORY_BYTES = 8ul << 30;
// Filling more than this would take longer than the test that asks for it.
constexpr size_t POISONED_BYTES = 1ul << 30;
const size_t PAGE = sysconf(_SC_PAGESIZE);

struct Allocation {
    char* mapping;
    size_t mapped_bytes, bytes;
};

// It guards all of the variables here, and the fibres.
std::mutex mutex;
std::map<CUdeviceptr, Allocation> allocations;
size_t allocated_bytes;
std::map<CUstream, std::vector<std::function<void()>>> queues = {{nullptr, {}}};

const auto PRIMARY = reinterpret_cast<CUcontext>(&mutex);
const auto POOL = reinterpret_cast<CUmemoryPool>(&allocations);
thread_local std::vector<CUcontext> contexts;

bool has_context() { return !contexts.empty() && contexts.back() == PRIMARY; }

char* host(CUdeviceptr address) { return reinterpret_cast<char*>(address); }

// A copy must lie inside one allocation, when its turn comes.
char* checked(CUdeviceptr address, size_t bytes) {
    auto after = allocations.upper_bound(address);
    if (after == allocations.begin() || address + bytes > std::prev(after)->first + std::prev(after)->second.bytes) {
        stand_in::fail("a copy reaches outside its allocation");
    }
    return host(address);
}

CUresult enqueue(CUstream stream, std::function<void()> work) {
    std::lock_guard lock(mutex);
    if (!has_context()) return CUDA_ERROR_INVALID_CONTEXT;
    if (!queues.count(stream)) return CUDA_ERROR_INVALID_HANDLE;
    queues[stream].push_back(std::move(work));
    return CUDA_SUCCESS;
}

}  // namespace

CUresult cuInit(unsigned) {
    const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
    return visible && !*visible ? CUDA_ERROR_NO_DEVICE : CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int* version) { return *version = CUDA_VERSION, CUDA_SUCCESS; }

CUresult cuGetErrorName(CUresult code, const char** name) {
    thread_local std::string text;
    text = "error " + std::to_string(code) + " of the stand-in";
    return *name = text.c_str(), CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult code, const char** text) { return cuGetErrorName(code, text); }

CUresult cuDeviceGetCount(int* count) { return *count = 1, CUDA_SUCCESS; }

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
    return *device = 0, ordinal == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetName(char* name, int room, CUdevice) { return std::strncpy(name, "stand-in", room), CUDA_SUCCESS; }

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice) {
    if (attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) return *value = 9, CUDA_SUCCESS;
    if (attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR) return *value = 0, CUDA_SUCCESS;
    if (attribute == CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED) return *value = 1, CUDA_SUCCESS;
    return CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice) { return *context = PRIMARY, CUDA_SUCCESS; }

CUresult cuCtxPushCurrent(CUcontext context) { return contexts.push_back(context), CUDA_SUCCESS; }

CUresult cuCtxPopCurrent(CUcontext* context) {
    if (contexts.empty()) return CUDA_ERROR_INVALID_CONTEXT;
    return *context = contexts.back(), contexts.pop_back(), CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context) {
    if (!contexts.empty()) contexts.pop_back();
    return context ? cuCtxPushCurrent(context) : CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext* context) {
    return *context = contexts.empty() ? nullptr : contexts.back(), CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream* stream, unsigned) {
    std::lock_guard lock(mutex);
    if (!has_context()) return CUDA_ERROR_INVALID_CONTEXT;
    return queues[*stream = reinterpret_cast<CUstream>(new char)], CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream) {
    if (CUresult refusal = enqueue(stream, [] {})) return refusal;
    std::lock_guard lock(mutex);
    for (auto& work : queues[stream]) work();
    return queues[stream].clear(), CUDA_SUCCESS;
}

CUresult cuMemPoolCreate(CUmemoryPool* pool, const CUmemPoolProps* properties) {
    CUmemPoolProps ordinary = {};
    ordinary.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
    ordinary.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    return *pool = POOL, std::memcmp(properties, &ordinary, sizeof ordinary) ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

CUresult cuMemPoolSetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void*) {
    return pool == POOL && attribute == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemAllocAsync(CUdeviceptr* address, size_t bytes, CUstream stream) {
    if (CUresult refusal = enqueue(stream, [] {})) return refusal;
    std::lock_guard lock(mutex);
    if (bytes == 0) return CUDA_ERROR_INVALID_VALUE;
    if (bytes > MEMORY_BYTES - allocated_bytes) return CUDA_ERROR_OUT_OF_MEMORY;
    size_t room = (bytes + PAGE - 1) / PAGE * PAGE, mapped_bytes = room + 2 * PAGE;
    void* mapping = mmap(nullptr, mapped_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    char* start = static_cast<char*>(mapping) + PAGE;
    if (mapping == MAP_FAILED || mprotect(start, room, PROT_READ | PROT_WRITE)) return CUDA_ERROR_OUT_OF_MEMORY;
    if (bytes <= POISONED_BYTES) std::memset(start, 0xa5, room);
    // Two in three end at the later guard. The size of an array is a multiple of its alignment.
    *address = reinterpret_cast<CUdeviceptr>(start + (random() % 3 ? room - bytes : 0));
    allocations[*address] = {static_cast<char*>(mapping), mapped_bytes, bytes};
    return allocated_bytes += bytes, CUDA_SUCCESS;
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr* address, size_t bytes, CUmemoryPool pool, CUstream stream) {
    return pool == POOL ? cuMemAllocAsync(address, bytes, stream) : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
    return enqueue(stream, [=] {
        auto freed = allocations.extract(address);
        if (!freed) stand_in::fail("memory is freed that is not allocated");
        munmap(freed.mapped().mapping, freed.mapped().mapped_bytes);
        allocated_bytes -= freed.mapped().bytes;
    });
}

CUresult cuMemsetD8Async(CUdeviceptr target, unsigned char value, size_t bytes, CUstream stream) {
    return enqueue(stream, [=] {
        // Whole pages that are given back read as zeros, and take no memory.
        char *start = checked(target, bytes), *pages = start + -target % PAGE;
        size_t whole = value == 0 && bytes > POISONED_BYTES ? (start + bytes - pages) / PAGE * PAGE : 0;
        if (whole == 0 || madvise(pages, whole, MADV_DONTNEED)) return void(std::memset(start, value, bytes));
        std::memset(start, 0, pages - start);
        std::memset(pages + whole, 0, start + bytes - pages - whole);
    });
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr target, const void* source, size_t bytes, CUstream stream) {
    return enqueue(stream, [=] { std::memcpy(checked(target, bytes), source, bytes); });
}

CUresult cuMemcpyDtoHAsync(void* target, CUdeviceptr source, size_t bytes, CUstream stream) {
    return enqueue(stream, [=] { std::memcpy(target, checked(source, bytes), bytes); });
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr target, CUdeviceptr source, size_t bytes, CUstream stream) {
    return enqueue(stream, [=] { std::memcpy(checked(target, bytes), checked(source, bytes), bytes); });
}

// The image is the path of a library that the stand-in for NVRTC made.
CUresult cuModuleLoadData(CUmodule* module, const void* image) {
    if (!has_context()) return CUDA_ERROR_INVALID_CONTEXT;
    *module = static_cast<CUmodule>(dlopen(static_cast<const char*>(image), RTLD_NOW));
    return *module ? CUDA_SUCCESS : CUDA_ERROR_INVALID_IMAGE;
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
    *function = static_cast<CUfunction>(dlsym(module, (std::string("stand_in_") + name).c_str()));
    return *function ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

CUresult cuLaunchKernel(CUfunction function, unsigned groups, unsigned groups_y, unsigned groups_z, unsigned threads,
                        unsigned threads_y, unsigned threads_z, unsigned shared_bytes, CUstream stream,
                        void** arguments, void** extra) {
    const auto& kernel = *reinterpret_cast<const stand_in::Kernel*>(function);
    bool is_plain = groups_y * groups_z * threads_y * threads_z == 1 && shared_bytes == 0 && !extra;
    bool fits = groups - 1 < INT32_MAX && threads - 1 < 1024 && threads % 32 == 0 && kernel.argument_bytes <= 4096;
    if (!is_plain || !fits) return CUDA_ERROR_INVALID_VALUE;
    const char* given = static_cast<const char*>(arguments[0]);
    std::vector<char> argument(given, given + kernel.argument_bytes);
    return enqueue(stream, [=, &kernel] { stand_in::run_grid(kernel, argument.data(), groups, threads); });
}
