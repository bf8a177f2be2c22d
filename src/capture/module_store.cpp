#include "capture/module_store.hpp"

#include <algorithm>
#include <utility>

#include "lang/cuda/fatbin.hpp"
#include "lang/cuda/image.hpp"
#include "lang/cuda/platform.hpp"
#include "runtime/launch.hpp"
#include "support/fail.hpp"
#include "support/files.hpp"
#include "support/platform.hpp"
#include "support/sha256.hpp"

namespace assay::capture {
namespace {

bool has_kernel(const std::string& cubin, const std::string& kernel) {
    if (!is_elf(cubin) || cubin.find(kernel) == std::string::npos) {
        return false;
    }
    return std::ranges::count(cuda::platform().signatures(cubin), kernel, &KernelSignature::name) != 0;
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
    if (stored.wrapper != nullptr) {
        return std::string(cuda::image_at(stored.wrapper));
    }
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
    ids_.erase(handle);  // An unloaded module may have had this handle.
    if (cuda::is_wrapper(image)) {
        sources_[handle] = {{.wrapper = image}};
        return;
    }
    const std::string_view bytes = cuda::image_at(image);
    const auto link = finished_links_.empty() ? finished_links_.end() : finished_links_.find(sha256_hex(bytes));
    sources_[handle] = {store(bytes), link == finished_links_.end() ? std::vector<Stored>() : link->second};
}

void ModuleStore::share_source(const void* module, const void* library) {
    const std::lock_guard lock(mutex_);
    const auto found = sources_.find(library);
    const Source source = found == sources_.end() ? Source{} : found->second;
    if (std::exchange(sources_[module], source).image != source.image) {
        ids_.erase(module);
    }
}

void ModuleStore::add_link_input(const void* link, std::string_view image) {
    const std::lock_guard lock(mutex_);
    open_links_[link].push_back(store(image));
}

void ModuleStore::finish_link(const void* link, std::string_view cubin) {
    const std::lock_guard lock(mutex_);
    finished_links_[sha256_hex(cubin)] = open_links_[link];
}

void ModuleStore::forget_link(const void* link) {
    const std::lock_guard lock(mutex_);
    open_links_.erase(link);
}

void ModuleStore::associate(const void* module, uint32_t id) {
    const std::lock_guard lock(mutex_);
    ids_[module] = id;
}

const ModuleStore::Source* ModuleStore::source_of(const void* module, const void* library) const {
    const auto found = sources_.find(sources_.contains(library) ? library : module);
    return found == sources_.end() ? nullptr : &found->second;
}

std::vector<std::string> ModuleStore::cubins_with(const void* module, const void* library, const std::string& kernel,
                                                  unsigned architecture) const {
    const std::lock_guard lock(mutex_);
    if (const auto id = ids_.find(module); id != ids_.end() && cubins_.contains(id->second)) {
        if (std::string own = fetch(cubins_.at(id->second)); has_kernel(own, kernel)) {
            return {std::move(own)};
        }
    }
    std::vector<std::string> found;
    for (const auto& [id, stored] : cubins_) {
        if (std::string cubin = fetch(stored); has_kernel(cubin, kernel)) {
            found.push_back(std::move(cubin));
        }
    }
    if (const Source* source = found.size() > 1 ? source_of(module, library) : nullptr) {
        std::string image = fetch(source->image);
        image = cuda::is_fatbin(image) ? cuda::cubin_in_fatbin(image, kernel, architecture).value_or("") : image;
        // A fatbin pads its cubins.
        const auto is_given = [&](const std::string& cubin) { return image.starts_with(cuda::image_at(cubin.data())); };
        if (const auto given = std::ranges::find_if(found, is_given); given != found.end()) {
            return {std::move(*given)};
        }
    }
    return found;
}

std::optional<std::string> ModuleStore::ptx_with(const void* module, const void* library, const std::string& kernel,
                                                 unsigned architecture) const {
    const std::lock_guard lock(mutex_);
    const Source* source = source_of(module, library);
    if (source == nullptr) {
        return std::nullopt;
    }
    for (const Stored& stored : source->linked.empty() ? std::vector{source->image} : source->linked) {
        std::string image = fetch(stored);
        if (cuda::is_fatbin(image)) {
            image = cuda::ptx_of_what_runs(image, kernel, architecture).value_or("");
        }
        if (!is_elf(image) && cuda::has_entry(image, kernel)) {
            return image.substr(0, image.find('\0'));
        }
    }
    return std::nullopt;
}

}  // namespace assay::capture
