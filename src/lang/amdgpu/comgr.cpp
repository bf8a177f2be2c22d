#include "lang/amdgpu/comgr.hpp"

#include "lang/amdgpu/rocm.hpp"
#include "support/fail.hpp"
#include "support/files.hpp"
#include "support/loading_limit.hpp"
#include "support/process.hpp"
#include "support/shared_library.hpp"
#include "support/worker_program.hpp"

namespace assay::amdgpu {
namespace {

using Handle = uint64_t;

constexpr size_t largest_bytes = size_t{16} << 20;
constexpr const char* object_name = "/code-object";

enum DataKind { source = 1, log = 5, executable = 8 };

// clang-format off
#define ASSAY_COMGR_CALLS(X) \
    X(create_data, DataKind, Handle*) \
    X(release_data, Handle) \
    X(set_data, Handle, size_t, const char*) \
    X(set_data_name, Handle, const char*) \
    X(get_data, Handle, size_t*, char*) \
    X(create_data_set, Handle*) \
    X(destroy_data_set, Handle) \
    X(data_set_add, Handle, Handle) \
    X(action_data_get_data, Handle, DataKind, size_t, Handle*) \
    X(create_action_info, Handle*) \
    X(destroy_action_info, Handle) \
    X(action_info_set_isa_name, Handle, const char*) \
    X(action_info_set_option_list, Handle, const char**, size_t) \
    X(action_info_set_logging, Handle, bool) \
    X(do_action, int, Handle, Handle, Handle)
// clang-format on

struct Comgr {
#define ASSAY_DECLARE(name, ...) int (*name)(__VA_ARGS__) = nullptr;  // NOLINT(bugprone-macro-parentheses)
    ASSAY_COMGR_CALLS(ASSAY_DECLARE)
#undef ASSAY_DECLARE

    /// In version 2. Version 3 numbers its actions anew.
    static constexpr int link_to_executable = 9;
    static constexpr int assemble_to_relocatable = 10;

    static std::optional<Comgr> load() {
        try {
            const SharedLibrary library(rocm_libraries({"libamd_comgr.so.2"}), "there is no comgr");
            Comgr comgr;
            bool is_whole = true;
#define ASSAY_FIND(name, ...) is_whole &= library.find(comgr.name, "amd_comgr_" #name);
            ASSAY_COMGR_CALLS(ASSAY_FIND)
#undef ASSAY_FIND
            return is_whole ? std::optional(comgr) : std::nullopt;
        } catch (const Error&) {
            return std::nullopt;
        }
    }

    /// Empty if the set has none.
    [[nodiscard]] std::string contents(Handle set, DataKind kind) const {
        Handle data = 0;
        size_t size = 0;
        if (action_data_get_data(set, kind, 0, &data) != 0) {
            return "";
        }
        get_data(data, &size, nullptr);
        std::string bytes(size, '\0');
        get_data(data, &size, bytes.data());
        release_data(data);
        return bytes;
    }
};

struct Owned {
    int (*release)(Handle);
    Handle handle = 0;

    explicit Owned(int (*releasing)(Handle)) : release(releasing) {}
    Owned(const Owned&) = delete;
    Owned& operator=(const Owned&) = delete;
    ~Owned() { release(handle); }
};

std::optional<Assembled> assemble_here(const std::string& text, const Target& target, unsigned wave_size) {
    static const std::optional<Comgr> comgr = Comgr::load();
    if (!comgr) {
        return std::nullopt;
    }
    Owned info(comgr->destroy_action_info);
    comgr->create_action_info(&info.handle);
    if (comgr->action_info_set_isa_name(info.handle, fmt::format("amdgcn-amd-amdhsa--{}", target.name).c_str()) != 0) {
        return std::nullopt;  // It is older than the target.
    }
    comgr->action_info_set_logging(info.handle, true);
    const char* wave_option = wave_size == 64 ? "-mwavefrontsize64" : "-mno-wavefrontsize64";
    comgr->action_info_set_option_list(info.handle, &wave_option, 1);

    Owned data(comgr->release_data);
    Owned sources(comgr->destroy_data_set);
    Owned objects(comgr->destroy_data_set);
    Owned linked(comgr->destroy_data_set);
    for (Owned* set : {&sources, &objects, &linked}) {
        comgr->create_data_set(&set->handle);
    }
    comgr->create_data(source, &data.handle);
    comgr->set_data(data.handle, text.size(), text.data());
    comgr->set_data_name(data.handle, "kernel.s");
    comgr->data_set_add(sources.handle, data.handle);
    if (comgr->do_action(Comgr::assemble_to_relocatable, info.handle, sources.handle, objects.handle) != 0) {
        return Assembled{"", comgr->contents(objects.handle, log)};
    }
    comgr->action_info_set_option_list(info.handle, nullptr, 0);
    comgr->do_action(Comgr::link_to_executable, info.handle, objects.handle, linked.handle);
    return Assembled{comgr->contents(linked.handle, executable), comgr->contents(linked.handle, log)};
}

}  // namespace

std::optional<Assembled> assemble_with_comgr(const std::string& text, const Target& target, unsigned wave_size,
                                             Growth growth) {
    if (growth == Growth::none || !LoadingLimit::time_left()) {
        return assemble_here(text, target, wave_size);
    }
    const ScratchFolder folder;
    const ProcessResult result = run_process({worker_program(), std::string(comgr_argument), std::string(target.name),
                                              std::to_string(wave_size), folder.path()},
                                             text);
    if (result.status == static_cast<int>(ErrorKind::unsupported)) {
        return std::nullopt;
    }
    return Assembled{result.status == 0 ? InputFile(folder.path() + object_name).read_rest(largest_bytes) : "",
                     result.output};
}

int serve_comgr(std::string_view target, std::string_view wave_size, const std::string& folder) {
    ::setenv("TMPDIR", folder.c_str(), 1);  // So the parent can remove comgr's files after it has killed this process.
    const std::optional<Assembled> result =
        assemble_here(InputFile("-").read_rest(largest_bytes), target_named(target), wave_size == "64" ? 64 : 32);
    if (!result) {
        return static_cast<int>(ErrorKind::unsupported);
    }
    write_file(folder + object_name, result->code_object);
    write_file("-", result->log);
    return 0;
}

}  // namespace assay::amdgpu
