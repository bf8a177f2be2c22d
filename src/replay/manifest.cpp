#include "replay/manifest.hpp"

#include <filesystem>
#include <map>

#include "runtime/launch.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"
#include "support/text_reader.hpp"

namespace assay::replay {
namespace {

/// A file is open only while it is read, as there may be thousands.
class FileContents final : public Contents {
public:
    explicit FileContents(std::vector<std::string> paths) : paths_(std::move(paths)) {}

    void read(size_t region, uint64_t offset, std::span<std::byte> bytes) const override {
        read_exactly(paths_[region], offset, bytes);
    }

private:
    std::vector<std::string> paths_;
};

uint64_t number_in(std::string_view word, std::string_view role, uint64_t lowest, uint64_t highest, int base = 10) {
    const std::string_view digits = word.substr(base == 16 && lower_case(word).starts_with("0x") ? 2 : 0);
    const std::optional<uint64_t> value = whole_number(digits, base);
    if (!value || *value < lowest || *value > highest) {
        bad_input("{} is {}; it must be a {} number from {} to {}", role, in_quotes(word),
                  base == 16 ? "hex" : "decimal", lowest, highest);
    }
    return *value;
}

class ManifestReader {
public:
    explicit ManifestReader(const std::string& folder)
        : lines_(InputFile(file_inside(folder, std::string(manifest_name)))) {
        fixture_.folder = folder;
        fixture_.shape.group = {32, 1, 4};
    }

    Fixture read() {
        for (std::string line; lines_.next(line);) {
            at_place([this] { return lines_.place(); }, [&] { read_record(words(line)); });
        }
        if (fixture_.kernel.empty() || fixture_.regions.empty()) {
            bad_input("{} has no {} record", lines_.name(), fixture_.kernel.empty() ? "kernel" : "alloc");
        }
        read_arguments();
        for (const Pointer& pointer : pointers_) {
            at_place([&]() -> const std::string& { return pointer.place; }, [&] { resolve(pointer); });
        }
        fixture_.before = std::make_unique<FileContents>(std::move(paths_));
        fixture_.cubin = own_module("module.cubin");
        fixture_.ptx = own_module("module.ptx");
        return std::move(fixture_);
    }

private:
    using Fields = std::vector<std::string_view>;

    struct Pointer {
        std::string place;
        uint64_t offset;
        uint64_t id;
        uint64_t delta;
    };

    static void require(const Fields& fields, std::string_view form) {
        const size_t wanted = words(form).size();
        if (fields.size() < wanted || (fields.size() > wanted && !fields[wanted].starts_with('#'))) {
            bad_input("the record has {}; write it as '{}'", counted(fields.size() - 1, "field"), form);
        }
    }

    void read_record(const Fields& fields) {
        const std::string kind = fields.empty() ? "" : lower_case(fields[0]);
        if (kind == "kernel") {
            require(fields, "kernel NAME");
            fixture_.kernel = fields[1];
        } else if (kind == "launch") {
            read_launch(fields);
        } else if (kind == "alloc") {
            read_allocation(fields);
        } else if (kind == "pointer") {
            require(fields, "pointer OFFSET ID DELTA");
            pointers_.push_back({lines_.place(), number_in(fields[1], "OFFSET", 0, largest_argument_bytes),
                                 number_in(fields[2], "ID", 0, UINT32_MAX),
                                 number_in(fields[3], "DELTA", 0, UINT64_MAX)});
        } else if (kind == "texture" || kind == "surface") {
            unsupported("the kernel uses a {}, whose handle cannot be replayed", kind);
        }
    }

    void read_launch(const Fields& fields) {
        require(fields, "launch GX GY GZ BX BY BZ SHARED");
        const auto side = [&](size_t index) {
            return static_cast<uint32_t>(
                number_in(fields[index], index <= 3 ? "a side of the grid" : "a side of the block", 1, UINT32_MAX));
        };
        fixture_.shape = {{side(1), side(2), side(3)},
                          {side(4), side(5), side(6)},
                          static_cast<uint32_t>(number_in(fields[7], "SHARED", 0, INT32_MAX))};
        validate_shape(fixture_.shape.grid, fixture_.shape.group);
    }

    void read_allocation(const Fields& fields) {
        require(fields, "alloc ID BASE SIZE");
        const Region region{
            number_in(fields[1], "ID", 0, UINT32_MAX),
            {number_in(fields[2], "BASE", 0, UINT64_MAX, 16), number_in(fields[3], "SIZE", 1, largest_address)}};
        if (!by_id_.emplace(region.id, fixture_.regions.size()).second) {
            bad_input("allocation {} is given twice; remove one", region.id);
        }
        if (fixture_.regions.size() == most_regions) {
            bad_input("the fixture is over the limit of {}", counted(most_regions, "allocation"));
        }
        const std::string& path = paths_.emplace_back(file_inside(fixture_.folder, region.file_name()));
        if (const uint64_t size = InputFile(path).size().value_or(0); size != region.place.bytes) {
            bad_input("{} has {}, and its record's size is {}", path, counted(size, "byte"),
                      with_commas(region.place.bytes));
        }
        fixture_.regions.push_back(region);
    }

    void read_arguments() {
        constexpr size_t most_bytes = 4096;
        InputFile file(file_inside(fixture_.folder, "args.bin"));
        const uint64_t size = file.size().value_or(0);
        if (size == 0 || size > most_bytes) {
            bad_input("{} has {}; it must have 1 to {}", file.name(), counted(size, "byte"), most_bytes);
        }
        fixture_.arguments.resize(size);
        file.read(fixture_.arguments);
    }

    void resolve(const Pointer& pointer) {
        const auto region = by_id_.find(pointer.id);
        if (region == by_id_.end()) {
            bad_input("the pointer names allocation {}, which has no alloc record", pointer.id);
        }
        if (pointer.offset + sizeof(DeviceAddress) > fixture_.arguments.size()) {
            bad_input("a pointer at offset {} does not fit in the {} of args.bin", pointer.offset,
                      counted(fixture_.arguments.size(), "byte"));
        }
        if (const uint64_t size = fixture_.regions[region->second].place.bytes; pointer.delta >= size) {
            bad_input("the pointer's DELTA of {} is outside allocation {}, which has {}", pointer.delta, pointer.id,
                      counted(size, "byte"));
        }
        fixture_.pointers.push_back(
            {static_cast<uint32_t>(pointer.offset), static_cast<uint32_t>(region->second), pointer.delta});
    }

    /// The manifest does not name it, so it is like one that the user gives.
    [[nodiscard]] std::string own_module(std::string_view name) const {
        const std::filesystem::path path = std::filesystem::path(fixture_.folder) / name;
        std::error_code ignored;
        return std::filesystem::is_regular_file(path, ignored) ? path.string() : "";
    }

    TextReader lines_;
    Fixture fixture_;
    std::map<uint64_t, size_t> by_id_;
    std::vector<std::string> paths_;
    std::vector<Pointer> pointers_;
};

}  // namespace

Fixture read_plain_fixture(const std::string& folder) {
    return ManifestReader(folder).read();
}

}  // namespace assay::replay
