#include "support/cache.hpp"

#include <cstdlib>
#include <filesystem>

#include "support/fail.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "support/sha256.hpp"

namespace assay {
namespace {

thread_local unsigned cache_bypasses = 0;

constexpr size_t largest_entry_bytes = size_t{1} << 30;

// An entry starts with this, which also catches a whole entry under the wrong name.
std::string seal(const std::string& key, std::string_view value) {
    return Sha256().add(key).add(value).finish();
}

}  // namespace

CacheBypass::CacheBypass() {
    ++cache_bypasses;
}

CacheBypass::~CacheBypass() {
    --cache_bypasses;
}

Cache Cache::from_environment() {
    if (cache_bypasses != 0) {
        return Cache("");
    }
    if (const std::string chosen = environment_variable("ASSAY_CACHE"); !chosen.empty()) {
        return Cache(chosen == "off" ? "" : chosen);
    }
    if (const std::string base = environment_variable("XDG_CACHE_HOME"); !base.empty()) {
        return Cache(base + "/assay");
    }
    const std::string home = environment_variable("HOME");
    return Cache(home.empty() ? "" : home + "/.cache/assay");
}

std::string Cache::key(std::initializer_list<std::string_view> parts) {
    Sha256 hash;
    for (const std::string_view part : parts) {
        hash.add(fmt::format("{}:", part.size())).add(part);
    }
    return to_hex(hash.finish());
}

std::optional<std::string> Cache::find(const std::string& key) const {
    const std::string path = folder_ + "/" + key;
    if (folder_.empty() || ::access(path.c_str(), R_OK) != 0) {
        return std::nullopt;
    }
    try {
        const std::string entry = start_of_file(path, largest_entry_bytes);
        std::string value = entry.substr(std::min(entry.size(), seal(key, "").size()));
        if (entry.starts_with(seal(key, value))) {
            return value;
        }
    } catch (const Error&) {
        // Unreadable counts as absent.
    }
    return std::nullopt;
}

void Cache::store(const std::string& key, std::string_view value) const {
    if (folder_.empty()) {
        return;
    }
    std::error_code ignored;
    std::filesystem::create_directories(folder_, ignored);
    try {
        write_file(folder_ + "/" + key, seal(key, value).append(value));
    } catch (const Error&) {
        // The next use compiles again.
    }
}

}  // namespace assay
