#include "replay/capture_format.hpp"

#include <algorithm>
#include <filesystem>

#include "io/json_reader.hpp"
#include "runtime/launch.hpp"
#include "support/bits.hpp"
#include "support/fail.hpp"
#include "support/parallel.hpp"
#include "support/text.hpp"

namespace assay::replay {
namespace {

constexpr size_t largest_json_bytes = size_t{128} << 20;

class StoredContents final : public Contents {
public:
    StoredContents(const Fixture& capture, const char* index_name)
        : file_(file_inside(capture.folder, capture_file::chunks)) {
        InputFile index(file_inside(capture.folder, index_name));
        for (const Region& region : capture.regions) {
            starts_.push_back(starts_.back() + divide_up(region.place.bytes, chunk_bytes));
        }
        if (const uint64_t size = index.size().value_or(0); size != uint128{starts_.back()} * sizeof(Chunk)) {
            bad_input("{} has {}, which is not the size for the regions of {}; copy the capture again", index.name(),
                      counted(size, "byte"), capture_file::record);
        }
        chunks_.resize(starts_.back());
        index.read(std::as_writable_bytes(std::span(chunks_)));
        require_stored(capture.regions);
    }

    void read(size_t region, uint64_t offset, std::span<std::byte> bytes) const override {
        constexpr size_t task_bytes = 8 * chunk_bytes;
        parallel_for(divide_up(bytes.size(), task_bytes), [&](uint64_t task, unsigned) {
            const size_t start = task * task_bytes;
            read_chunks(file_, chunks(region).subspan((offset + start) / chunk_bytes),
                        bytes.subspan(start, std::min(task_bytes, bytes.size() - start)));
        });
    }

    [[nodiscard]] std::span<const Chunk> chunks(size_t region) const override {
        return std::span(chunks_).subspan(starts_[region], starts_[region + 1] - starts_[region]);
    }

private:
    void require_stored(const std::vector<Region>& regions) const {
        const uint64_t stored = file_.size().value_or(0);
        for (size_t region = 0; region < regions.size(); ++region) {
            uint64_t left = regions[region].place.bytes;
            for (const Chunk& chunk : chunks(region)) {
                const uint64_t size = std::min<uint64_t>(left, chunk_bytes);
                if (chunk.offset != Chunk::all_zero && (chunk.offset > stored || size > stored - chunk.offset)) {
                    bad_input("{} is cut short; copy the capture again", file_.name());
                }
                left -= size;
            }
        }
    }

    InputFile file_;
    std::vector<uint64_t> starts_ = {0};
    std::vector<Chunk> chunks_;
};

Dim3 read_dim3(const JsonField& field) {
    const std::vector<JsonField> sides = field.items();
    if (sides.size() != 3) {
        field.fail("must have three numbers");
    }
    const auto side = [&](size_t index) { return static_cast<uint32_t>(sides[index].number(1, UINT32_MAX)); };
    return {side(0), side(1), side(2)};
}

std::vector<Region> read_regions(const JsonField& list) {
    std::vector<Region> regions;
    std::vector<DeviceSpan> places;
    for (const JsonField& entry : list.items()) {
        const std::optional<JsonField> variable = entry.find("variable");
        const DeviceSpan& place =
            places.emplace_back(DeviceSpan{entry["base"].bits(), entry["size"].number(1, largest_address)});
        if (place.address == 0 || place.address > largest_address - place.bytes) {
            entry.fail("lies outside the addresses of any device");
        }
        regions.push_back({regions.size(), place, variable ? variable->text() : ""});
    }
    std::ranges::sort(places, {}, &DeviceSpan::address);
    const auto overlap = [](DeviceSpan a, DeviceSpan b) { return a.address + a.bytes > b.address; };
    if (std::ranges::adjacent_find(places, overlap) != places.end()) {
        list.fail("has two that overlap");
    }
    return regions;
}

void read_launch(const JsonField& record, Fixture& capture) {
    capture.kernel = record["kernel"].text();
    capture.shape = {read_dim3(record["grid"]), read_dim3(record["group"]),
                     static_cast<uint32_t>(record["shared_bytes"].number(0, INT32_MAX))};
    capture.grouping = {read_dim3(record["cluster"]), record["cooperative"].flag()};
    const std::string arguments = record["arguments"].bytes();
    const std::span bytes = std::as_bytes(std::span(arguments));
    capture.arguments.assign(bytes.begin(), bytes.end());
    capture.regions = read_regions(record["regions"]);
    capture.captured_on = {
        .name = record["device"]["name"].text(), .target = record["device"]["target"].text(), .is_hardware = true};
    for (const JsonField& warning : record["warnings"].items()) {
        capture.warnings.push_back(warning.text());
    }
    for (const auto& [key, path] : {std::pair("cubin", &capture.cubin), {"ptx", &capture.ptx}}) {
        if (const std::optional<JsonField> name = record.find(key)) {
            *path = file_inside(capture.folder, name->text());
        }
    }
}

void read_result(Fixture& capture) {
    if (std::error_code ignored;
        !std::filesystem::exists(std::filesystem::path(capture.folder) / capture_file::result, ignored)) {
        return;
    }
    const std::string path = file_inside(capture.folder, capture_file::result);
    const Json json = read_json(path, largest_json_bytes);
    if (const JsonField result(json, path); result["finished"].flag()) {
        capture.after = std::make_unique<StoredContents>(capture, capture_file::after);
    } else {
        capture.fault = result["fault"].text();
    }
}

}  // namespace

Fixture read_capture(const std::string& folder) {
    const std::string path = file_inside(folder, capture_file::record);
    const Json json = read_json(path, largest_json_bytes);
    const JsonField record(json, path);
    record.require_format(capture_format_name, capture_format_version);
    if (const std::optional<JsonField> reason = record.find("unsupported")) {
        unsupported("{} cannot be replayed: {}", folder, reason->text());
    }
    Fixture capture;
    capture.folder = folder;
    capture.is_capture = true;
    read_launch(record, capture);
    at_place([&]() -> const std::string& { return path; },
             [&] { validate_shape(capture.shape.grid, capture.shape.group); });
    capture.before = std::make_unique<StoredContents>(capture, capture_file::before);
    read_result(capture);
    return capture;
}

}  // namespace assay::replay
