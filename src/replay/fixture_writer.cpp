#include "replay/fixture_writer.hpp"

#include <unistd.h>

#include <filesystem>

#include "replay/manifest.hpp"
#include "support/bits.hpp"
#include "support/fail.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace assay::replay {
namespace fs = std::filesystem;

void FixtureDraft::add_pointer(uint32_t allocation) {
    add_value(std::string(sizeof(DeviceAddress), '\0'), sizeof(DeviceAddress));
    pointers_.push_back({static_cast<uint32_t>(arguments_.size() - sizeof(DeviceAddress)), allocation});
}

void FixtureDraft::add_value(std::string_view bytes, size_t alignment) {
    arguments_.resize(round_up(arguments_.size(), alignment));
    arguments_ += bytes;
}

std::string FixtureDraft::manifest() const {
    const auto sides = [](Dim3 size) { return fmt::format("{} {} {}", size.x, size.y, size.z); };
    std::string text = fmt::format("kernel {}\nlaunch {} {} {}\nargs {}\n", kernel_, sides(shape_.grid),
                                   sides(shape_.group), shape_.shared_bytes, arguments_.size());
    for (size_t id = 0; id < allocations_.size(); ++id) {
        text += fmt::format("alloc {} 0x0 {}\n", id, allocations_[id].size());
    }
    for (const BufferPointer& pointer : pointers_) {
        text += fmt::format("pointer {} {} 0\n", pointer.argument_offset, pointer.buffer);
    }
    return text;
}

void FixtureDraft::save(const std::string& folder) const {
    if (words(kernel_).size() != 1 || trim(kernel_) != kernel_) {
        bad_input("{} is not the name of a kernel; give its symbol, which has no spaces", in_quotes(kernel_));
    }
    const fs::path target = (fs::absolute(folder) / "").lexically_normal().parent_path();
    const fs::path draft = target.parent_path() / fmt::format(".{}.{}.part", target.filename().string(), ::getpid());
    std::error_code failure;
    const auto check = [&] {
        if (failure) {
            bad_input("cannot write {}: {}", folder, failure.message());
        }
    };
    try {
        fs::create_directories(draft, failure);
        check();
        write_file(draft / manifest_name, manifest());
        write_file(draft / "args.bin", arguments_);
        for (size_t id = 0; id < allocations_.size(); ++id) {
            write_file(draft / Region{id}.file_name(), allocations_[id]);
        }
        read_plain_fixture(draft);  // It knows the format's limits.
        fs::rename(draft, target, failure);
        check();
    } catch (...) {
        fs::remove_all(draft, failure);
        throw;
    }
}

}  // namespace assay::replay
