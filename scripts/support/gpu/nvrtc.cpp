// A stand-in for NVRTC, which has g++ compile the source to a library. It gives the path of that as the machine code.

#include <fcntl.h>
#include <nvrtc.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iterator>
#include <regex>
#include <string>
#include <vector>

struct _nvrtcProgram {
    std::string source, library, log;
};

namespace {

std::string variable(const char* name) { return std::getenv(name) ? std::getenv(name) : ""; }

// Changes the source as a planted fault in its template would.
std::string with_fault(std::string source) {
    std::string right = variable("STAND_IN_RIGHT");
    size_t at = right.empty() ? std::string::npos : source.find(right);
    return at == std::string::npos ? source : source.replace(at, right.size(), variable("STAND_IN_WRONG"));
}

// Arithmetic in f32 gives one NaN on a GPU, where a CPU passes on the sign and the payload of an operand.
std::string with_gpu_nans(const std::string& source) {
    static const std::regex arithmetic(R"((f32 v\d+ = )(v\d+ [-+*/] v\d+|(fmaf|sqrtf|widen_f16)\(.*\));)");
    return std::regex_replace(source, arithmetic, "$1with_gpu_nan($2);");
}

// What lets the driver call each kernel.
std::string entry_points(const std::string& source) {
    static const std::regex kernel(R"(\nKERNEL\((\w+)\))");
    std::string lines;
    for (std::sregex_iterator found(source.begin(), source.end(), kernel), end; found != end; ++found) {
        lines += "STAND_IN_KERNEL(" + (*found)[1].str() + ")\n";
    }
    return lines;
}

bool succeeds(const std::vector<std::string>& command, const std::string& log) {
    std::vector<char*> arguments;
    for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
    arguments.push_back(nullptr);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
    pid_t child;
    int status = posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    return status == 0 && waitpid(child, &status, 0) == child && status == 0;
}

nvrtcResult give_size(const std::string& text, size_t* size) { return *size = text.size() + 1, NVRTC_SUCCESS; }

nvrtcResult give(const std::string& text, char* room) { return std::strcpy(room, text.c_str()), NVRTC_SUCCESS; }

}  // namespace

nvrtcResult nvrtcCreateProgram(nvrtcProgram* program, const char* source, const char*, int, const char* const*,
                               const char* const*) {
    return *program = new _nvrtcProgram{with_gpu_nans(with_fault(source)), "", ""}, NVRTC_SUCCESS;
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int count, const char* const* options) {
    static std::atomic<int> programs;
    const std::string folder = variable("STAND_IN_FOLDER");
    const std::string stem = folder + "/kernels/" + std::to_string(getpid()) + "-" + std::to_string(programs++);
    std::ofstream(stem + ".cpp") << program->source << entry_points(program->source);
    program->library = stem + ".so";

    // As NVRTC does, it fuses multiplies with adds unless it is told not to.
    bool fuses = std::none_of(options, options + count, [](std::string option) { return option == "--fmad=false"; });
    bool has_compiled = succeeds({"g++", "@" + folder + "/kernel-flags", fuses ? "-ffp-contract=fast" : "-ffp-contract=off",
                                  stem + ".cpp", folder + "/libcuda.so.1", "-o", program->library},
                                 stem + ".log");
    std::ifstream log(stem + ".log");
    program->log.assign(std::istreambuf_iterator<char>(log), {});
    return has_compiled ? NVRTC_SUCCESS : NVRTC_ERROR_COMPILATION;
}

nvrtcResult nvrtcGetNumSupportedArchs(int* count) { return *count = 1, NVRTC_SUCCESS; }

nvrtcResult nvrtcGetSupportedArchs(int* capabilities) { return *capabilities = 90, NVRTC_SUCCESS; }

const char* nvrtcGetErrorString(nvrtcResult) { return "g++ refused the source"; }

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram program, size_t* size) { return give_size(program->log, size); }

nvrtcResult nvrtcGetProgramLog(nvrtcProgram program, char* room) { return give(program->log, room); }

nvrtcResult nvrtcGetPTXSize(nvrtcProgram, size_t* size) { return give_size("", size); }

nvrtcResult nvrtcGetPTX(nvrtcProgram, char* room) { return give("", room); }

nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, size_t* size) { return give_size(program->library, size); }

nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char* room) { return give(program->library, room); }

nvrtcResult nvrtcDestroyProgram(nvrtcProgram* program) { return delete *program, *program = nullptr, NVRTC_SUCCESS; }
