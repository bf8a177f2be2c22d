#include "capture/capture_writer.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <future>
#include <nlohmann/json.hpp>
#include <utility>

#include "fixtures/address_map.hpp"
#include "fixtures/capture_format.hpp"
#include "support/demangle.hpp"
#include "support/fail.hpp"
#include "support/sha256.hpp"

namespace assay::capture {
namespace {

namespace file = replay::capture_file;
using Json = nlohmann::ordered_json;

/// The function's own name, without its namespaces and templates, in letters that any file system takes.
std::string short_name(const std::string& symbol) {
    constexpr size_t longest = 60;
    std::string name = plain_name(demangle(symbol));
    name = name.substr(name.find_last_of(": ") + 1, longest);
    std::ranges::replace_if(
        name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
    return name;
}

void write_json(const std::string& path, const Json& json) {
    write_file(path, json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n");
}

}  // namespace

CaptureWriter::CaptureWriter(const std::string& parent, CapturedLaunch launch)
    : launch_(std::move(launch)),
      folder_(fmt::format("{}/{:06}-{}", parent, launch_.number, short_name(launch_.kernel))) {
    // Another process of the program may have had a launch of this number and name.
    const auto make_folder = [this] { return ::mkdir(folder_.c_str(), S_IRWXU) == 0; };
    if (make_folder()) {
        return;
    }
    if (errno == EEXIST) {
        folder_ += fmt::format("-{}", ::getpid());
    }
    if (!make_folder()) {
        bad_input("cannot make the folder {}: {}", folder_, system_reason());
    }
}

uint64_t CaptureWriter::saved_bytes() const {
    uint64_t bytes = 0;
    for (const replay::Region& region : launch_.regions) {
        bytes += region.place.bytes;
    }
    return bytes;
}

bool CaptureWriter::is_known(DeviceAddress address) const {
    const auto after = known_.upper_bound(address);
    return after != known_.begin() && address - std::prev(after)->first < std::prev(after)->second;
}

void CaptureWriter::follow_pointers(ProgramMemory& memory, std::span<const std::byte> bytes) {
    replay::for_each_word_between(
        bytes, plausible_.address, plausible_.address + plausible_.bytes, [&](size_t, uint64_t word) {
            const std::optional<DeviceSpan> found = is_known(word) ? std::nullopt : memory.allocation_at(word);
            if (!found) {
                return;
            }
            // A block that the driver shares with the module's variables cannot be a region beside them.
            const auto next = known_.lower_bound(found->address);
            if (!is_known(found->address) && (next == known_.end() || next->first >= found->address + found->bytes)) {
                known_.emplace(found->address, found->bytes);
                launch_.regions.push_back({launch_.regions.size(), *found});
            }
        });
}

void CaptureWriter::save_regions(ProgramMemory& memory, const char* index_name, bool follows_pointers) {
    std::vector<std::byte> filling(replay::block_bytes);
    std::vector<std::byte> filled(replay::block_bytes);
    std::vector<replay::Chunk> index;

    // One block is stored while the next is fetched. A small one is not worth a thread.
    std::future<void> stored = std::async(std::launch::deferred, [] {});
    for (size_t next = 0; next < launch_.regions.size(); ++next) {
        const DeviceSpan place = launch_.regions[next].place;
        for (uint64_t offset = 0; offset < place.bytes; offset += replay::block_bytes) {
            const std::span block = std::span(filling).first(std::min<uint64_t>(filling.size(), place.bytes - offset));
            memory.read(block, place.address + offset);
            if (follows_pointers) {
                follow_pointers(memory, block);
            }
            stored.get();
            stored = std::async(block.size() == filling.size() ? std::launch::async : std::launch::deferred,
                                [this, block, &index] { chunks_->add(block, index); });
            filling.swap(filled);
        }
    }
    stored.get();
    chunks_->check();
    write_file(path(index_name), as_text(std::as_bytes(std::span(index))));
}

void CaptureWriter::save_inputs(ProgramMemory& memory) {
    chunks_.emplace(path(file::chunks));
    plausible_ = memory.plausible_addresses();

    // The arguments' allocations get the first numbers.
    const std::vector<replay::Region> variables = std::exchange(launch_.regions, {});
    for (const replay::Region& variable : variables) {
        known_.emplace(variable.place.address, variable.place.bytes);
    }
    follow_pointers(memory, launch_.arguments);
    launch_.regions.insert(launch_.regions.end(), variables.begin(), variables.end());
    save_regions(memory, file::before, true);
    save_record("");
}

void CaptureWriter::save_outputs(ProgramMemory& memory) {
    save_regions(memory, file::after, false);
    write_json(path(file::result), {{"finished", true}});
}

void CaptureWriter::save_fault(const std::string& message) {
    write_json(path(file::result), {{"finished", false}, {"fault", message}});
}

void CaptureWriter::save_refusal(const std::string& reason) {
    chunks_.reset();
    ::unlink(path(file::chunks).c_str());
    launch_.regions.clear();
    save_record(reason);
}

void CaptureWriter::save_record(const std::string& refusal) const {
    const auto sides = [](Dim3 size) { return Json{size.x, size.y, size.z}; };
    Json record = {
        {"format", replay::capture_format_name},
        {"version", replay::capture_format_version},
        {"assay_version", ASSAY_VERSION},
        {"notice", "This folder holds the captured program's data and code. Share it only as you would those."},
        {"device",
         {{"name", launch_.device.name}, {"target", launch_.device.target}, {"driver", launch_.device.driver}}},
        {"launch_number", launch_.number},
        {"kernel", launch_.kernel},
        {"grid", sides(launch_.shape.grid)},
        {"group", sides(launch_.shape.group)},
        {"shared_bytes", launch_.shape.shared_bytes},
        {"cluster", sides(launch_.shape.grouping.cluster.value_or(Dim3{}))},
        {"states_cluster", launch_.shape.grouping.cluster.has_value()},
        {"cooperative", launch_.shape.grouping.is_cooperative},
        {"other_attributes", launch_.other_attributes},
        {"arguments", to_hex(as_text(launch_.arguments))},
        {"regions", Json::array()},
        {"warnings", Json::array()}};
    for (const replay::Region& region : launch_.regions) {
        Json& entry = record["regions"].emplace_back(
            Json{{"base", fmt::format("{:x}", region.place.address)}, {"size", region.place.bytes}});
        if (!region.variable.empty()) {
            entry["variable"] = region.variable;
        }
    }
    for (const auto& [key, name, code] :
         {std::tuple("cubin", file::cubin, &launch_.cubin), {"ptx", file::ptx, &launch_.ptx}}) {
        if (!code->empty()) {
            write_file(path(name), *code);
            record[key] = name;
        }
    }
    if (!refusal.empty()) {
        record["unsupported"] = refusal;
    }
    write_json(path(file::record), record);
}

}  // namespace assay::capture
