#include "isa/amdgpu/comgr.hpp"

#include "isa/amdgpu/rocm.hpp"
#include "support/fail.hpp"
#include "support/shared_library.hpp"

namespace assay::amdgpu {
namespace {

using Handle = uint64_t;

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

}  // namespace

std::optional<Assembled> assemble_with_comgr(const std::string& text, const Target& target, unsigned wave_size) {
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

}  // namespace assay::amdgpu
