#pragma once

#include <memory>
#include <optional>

#include "replay/chunks.hpp"
#include "runtime/backend.hpp"

namespace assay::replay {

inline constexpr size_t most_regions = 1 << 20;
inline constexpr uint64_t largest_address = uint64_t{1} << 57;

/// An allocation, or one of the module's variables.
struct Region {
    uint64_t id = 0;
    DeviceSpan place;  ///< Where the program had it.
    std::string variable;

    [[nodiscard]] std::string file_name() const { return "alloc-" + std::to_string(id) + ".bin"; }
};

/// The bytes of all the regions at one moment.
class Contents {
public:
    virtual ~Contents() = default;

    /// `offset` is a multiple of `chunk_bytes`, and `bytes` is too unless it ends the region.
    virtual void read(size_t region, uint64_t offset, std::span<std::byte> bytes) const = 0;

    /// For each chunk of the region; empty where they are not known without reading.
    [[nodiscard]] virtual std::span<const Chunk> chunks(size_t /*region*/) const { return {}; }
};

/// A launch, without its memory's contents.
struct LaunchRecord {
    std::string kernel;
    LaunchShape shape;
    LaunchGrouping grouping;
    std::vector<std::byte> arguments;
    std::vector<Region> regions;
};

/// A launch on disk: a capture, or a plain fixture.
struct Fixture : LaunchRecord {
    std::string folder;
    bool is_capture = false;

    /// Of a plain fixture; `buffer` counts the regions.
    std::vector<BufferPointer> pointers;

    std::unique_ptr<Contents> before;

    /// What the program got. With neither, a capture was stopped before its kernel ended.
    std::unique_ptr<Contents> after;
    std::optional<std::string> fault;

    /// Paths of the modules in the folder; empty for one that it lacks.
    std::string cubin;
    std::string ptx;

    DeviceInfo captured_on;
    std::vector<std::string> warnings;
};

bool is_capture(const std::string& folder);
bool is_unfinished_capture(const std::string& folder);
bool is_fixture(const std::string& folder);

/// Checks all that can be checked without reading the memory. What cannot be replayed is an Error of kind
/// `unsupported`.
Fixture read_fixture(const std::string& folder);

/// The folder itself if it is a fixture, else the captures in it, by name. Throws an Error if there are none.
std::vector<std::string> fixtures_in(const std::string& folder);

/// The path of a regular file that a fixture names. One that is missing or leads out of the folder is an Error.
std::string file_inside(const std::string& folder, const std::string& name);

}  // namespace assay::replay
