#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

namespace assay {

/// Compiled code on disk, a file an entry. Any number of processes may share the folder. A cache only saves time,
/// so an entry that is damaged, or cannot be read or written, counts as absent.
class Cache {
public:
    /// An empty `folder` turns the cache off.
    explicit Cache(std::string folder) : folder_(std::move(folder)) {}

    /// ASSAY_CACHE ("off" for none), else assay/ in the user's cache folder.
    static Cache from_environment();

    /// The key for everything that the compiler's output depends on.
    static std::string key(std::initializer_list<std::string_view> parts);

    [[nodiscard]] std::optional<std::string> find(const std::string& key) const;
    void store(const std::string& key, std::string_view value) const;

private:
    std::string folder_;
};

/// While one lives, `Cache::from_environment` gives this thread no cache. It is for code that is never seen twice.
class CacheBypass {
public:
    CacheBypass();
    CacheBypass(const CacheBypass&) = delete;
    CacheBypass& operator=(const CacheBypass&) = delete;
    ~CacheBypass();
};

}  // namespace assay
