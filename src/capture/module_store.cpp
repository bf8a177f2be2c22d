#include "capture/module_store.hpp"

#include <algorithm>
#include <utility>

#include "isa/cuda/fatbin.hpp"
#include "isa/cuda/image.hpp"
#include "isa/signatures.hpp"
#include "runtime/launch.hpp"
#include "support/fail.hpp"
#include "support/files.hpp"
#include "support/platform.hpp"

namespace assay::capture {
namespace {

bool has_kernel(const std::string& cubin, const std::string& kernel) {
    if (!is_elf(cubin) || cubin.find(kernel) == std::string::npos) {
        return false;
    }
    return std::ranges::count(read_signatures(cubin), kernel, &KernelSignature::name) != 0;
}

}  // namespace

ModuleStore::ModuleStore(const std::string& folder) : file_(open_unnamed_file(folder)) {
    if (!file_) {
        file_ = open_shared_memory();
    }
}

ModuleStore::Stored ModuleStore::store(std::string_view bytes) {
    if (::lseek(file_.get(), size_, SEEK_SET) < 0 || !write_all(file_.get(), bytes)) {
        bad_input("cannot keep a copy of the program's module: {}", system_reason());
    }
    return {std::exchange(size_, size_ + bytes.size()), bytes.size()};
}

std::string ModuleStore::fetch(const Stored& stored) const {
    std::string bytes(stored.bytes, '\0');
    if (::pread(file_.get(), bytes.data(), bytes.size(), stored.offset) != static_cast<ssize_t>(bytes.size())) {
        bad_input("cannot read the copy of the program's module: {}", system_reason());
    }
    return bytes;
}

void ModuleStore::add_cubin(uint32_t id, std::string_view cubin) {
    const std::lock_guard lock(mutex_);
    cubins_[id] = store(cubin);
}

void ModuleStore::remove_cubin(uint32_t id) {
    const std::lock_guard lock(mutex_);
    cubins_.erase(id);
}

void ModuleStore::add_source(const void* handle, const void* image) {
    const std::lock_guard lock(mutex_);
    sources_.erase(handle);
    if (image != nullptr && cuda::is_wrapper(image)) {
        sources_[handle] = {.wrapper = image};
    } else if (image != nullptr && !is_elf(cuda::image_at(image))) {
        sources_[handle] = store(cuda::image_at(image));
    }
}

void ModuleStore::associate(const void* module, uint32_t id) {
    const std::lock_guard lock(mutex_);
    ids_[module] = id;
}

std::vector<std::string> ModuleStore::cubins_with(const void* module, const std::string& kernel) const {
    const std::lock_guard lock(mutex_);
    if (const auto id = ids_.find(module); id != ids_.end() && cubins_.contains(id->second)) {
        if (std::string own = fetch(cubins_.at(id->second)); has_kernel(own, kernel)) {
            return {std::move(own)};
        }
    }
    std::vector<std::string> found;
    for (auto entry = cubins_.rbegin(); entry != cubins_.rend(); ++entry) {
        if (std::string cubin = fetch(entry->second); has_kernel(cubin, kernel)) {
            found.push_back(std::move(cubin));
        }
    }
    return found;
}

std::optional<std::string> ModuleStore::ptx_with(std::initializer_list<const void*> handles, const std::string& kernel,
                                                 unsigned architecture) const {
    const std::lock_guard lock(mutex_);
    for (const void* handle : handles) {
        const auto source = sources_.find(handle);
        if (source == sources_.end()) {
            continue;
        }
        const std::string copy = fetch(source->second);
        const std::string_view image =
            source->second.wrapper != nullptr ? cuda::image_at(source->second.wrapper) : copy;
        if (cuda::is_fatbin(image)) {
            return cuda::ptx_in_fatbin(image, kernel, architecture);
        }
        if (!is_elf(image) && image.find(kernel) != std::string_view::npos) {
            return std::string(image);
        }
    }
    return std::nullopt;
}

}  // namespace assay::capture
