#include "lang/cuda/fatbin.hpp"

#include <algorithm>
#include <charconv>

#include "lang/sass/cubin.hpp"
#include "support/bits.hpp"
#include "support/compression.hpp"
#include "support/fail.hpp"

namespace assay::cuda {
namespace {

struct Header {
    uint32_t magic;
    uint16_t version;
    uint16_t header_bytes;
    uint64_t entry_bytes;
};

struct EntryHeader {
    static constexpr uint64_t lz4_flag = 0x2000;
    static constexpr uint64_t zstd_flag = 0x8000;
    static constexpr uint64_t architecture_specific_flag = 0x100000;
    static constexpr uint64_t family_specific_flag = 0x200000;

    FatbinEntry::Kind kind;
    uint16_t version;
    uint32_t header_bytes;
    uint64_t padded_bytes;
    uint32_t packed_bytes;
    uint32_t unused[2];
    uint32_t architecture;
    uint32_t name[2];
    uint64_t flags;
    uint64_t reserved;
    uint64_t unpacked_bytes;

    [[nodiscard]] std::string_view target_suffix() const {
        if ((flags & architecture_specific_flag) != 0) {
            return "a";
        }
        return (flags & family_specific_flag) != 0 ? "f" : "";
    }
};

[[noreturn]] void damaged(uint64_t offset) {
    fail(Status::invalid_image,
         "the fatbin is damaged or cut short: the header at its byte {} claims more than there is", offset);
}

/// Those of a kind that run on the architecture, the best first.
std::vector<FatbinEntry> fitting_entries(std::string_view fatbin, FatbinEntry::Kind kind, unsigned architecture) {
    std::vector<FatbinEntry> entries = fatbin_entries(fatbin);
    std::erase_if(entries, [&](const FatbinEntry& entry) {
        const bool needs_same_major = kind == FatbinEntry::Kind::cubin || entry.target_suffix == "f";
        return entry.kind != kind || entry.architecture > architecture ||
               (entry.target_suffix == "a" && entry.architecture != architecture) ||
               (needs_same_major && entry.architecture / 10 != architecture / 10);
    });
    std::ranges::stable_sort(entries, std::greater(), [](const FatbinEntry& entry) {
        return std::pair(entry.architecture, !entry.target_suffix.empty());
    });
    return entries;
}

std::optional<FatbinEntry> find_cubin(std::string_view fatbin, std::string_view kernel, unsigned architecture) {
    for (const FatbinEntry& entry : fitting_entries(fatbin, FatbinEntry::Kind::cubin, architecture)) {
        const std::string bytes = entry.contents();
        const auto is_it = [&](const sass::Cubin::Kernel& found) { return found.signature.name == kernel; };
        if (kernel.empty() || std::ranges::any_of(sass::Cubin(bytes).kernels(), is_it)) {
            return entry;
        }
    }
    return std::nullopt;
}

}  // namespace

std::string FatbinEntry::contents() const {
    if (packing == Packing::none) {
        return std::string(stored);
    }
    return packing == Packing::zstd ? decompress_exactly(stored, unpacked_bytes)
                                    : decompress_lz4(stored, unpacked_bytes);
}

std::string FatbinEntry::text() const {
    std::string text = contents();
    text.resize(text.find_last_not_of('\0') + 1);
    return text;
}

bool is_fatbin(std::string_view bytes) {
    return bytes.starts_with("\x50\xed\x55\xba");
}

uint64_t fatbin_bytes(std::string_view header) {
    constexpr uint64_t beyond_any_file = uint64_t{1} << 48;
    if (header.size() < sizeof(Header)) {
        damaged(0);
    }
    const auto fields = load<Header>(header.data());
    if (fields.header_bytes < sizeof(Header) || fields.entry_bytes > beyond_any_file) {
        damaged(0);
    }
    return fields.header_bytes + fields.entry_bytes;
}

std::vector<FatbinEntry> fatbin_entries(std::string_view bytes) {
    const uint64_t end = fatbin_bytes(bytes);
    if (end > bytes.size()) {
        damaged(0);
    }
    std::vector<FatbinEntry> entries;
    for (uint64_t offset = load<Header>(bytes.data()).header_bytes; offset < end;) {
        if (end - offset < sizeof(EntryHeader)) {
            damaged(offset);
        }
        const auto header = load<EntryHeader>(&bytes[offset]);
        if (header.header_bytes < sizeof header || header.header_bytes > end - offset ||
            header.padded_bytes > end - offset - header.header_bytes || header.packed_bytes > header.padded_bytes) {
            damaged(offset);
        }
        using enum FatbinEntry::Packing;
        const auto lz4_or_none = (header.flags & EntryHeader::lz4_flag) != 0 ? lz4 : none;
        const auto packing = (header.flags & EntryHeader::zstd_flag) != 0 ? zstd : lz4_or_none;
        const std::string_view stored =
            bytes.substr(offset + header.header_bytes, packing == none ? header.padded_bytes : header.packed_bytes);
        entries.push_back({header.kind, header.architecture, packing, stored,
                           packing == none ? stored.size() : header.unpacked_bytes, header.target_suffix()});
        offset += header.header_bytes + header.padded_bytes;
    }
    return entries;
}

unsigned architecture_of(std::string_view target) {
    unsigned architecture = 0;
    if (target.starts_with("sm_")) {
        std::from_chars(target.data() + target.find('_') + 1, target.data() + target.size(), architecture);
    }
    return architecture;
}

bool has_entry(std::string_view ptx, std::string_view kernel) {
    constexpr std::string_view directive = ".entry";
    for (size_t at = ptx.find(directive); at != std::string_view::npos; at = ptx.find(directive, at + 1)) {
        const std::string_view rest =
            ptx.substr(std::min(ptx.find_first_not_of(" \t\r\n", at + directive.size()), ptx.size()));
        if (kernel.empty() || rest.substr(0, rest.find_first_of(" \t\r\n({")) == kernel) {
            return true;
        }
    }
    return false;
}

std::optional<FatbinEntry> best_entry(std::string_view fatbin, unsigned architecture) {
    for (const auto kind : {FatbinEntry::Kind::cubin, FatbinEntry::Kind::ptx}) {
        if (const std::vector<FatbinEntry> entries = fitting_entries(fatbin, kind, architecture); !entries.empty()) {
            return entries.front();
        }
    }
    return std::nullopt;
}

std::optional<std::string> cubin_in_fatbin(std::string_view fatbin, std::string_view kernel, unsigned architecture) {
    const std::optional<FatbinEntry> entry = find_cubin(fatbin, kernel, architecture);
    return entry ? std::optional(entry->contents()) : std::nullopt;
}

std::optional<std::string> ptx_of_what_runs(std::string_view fatbin, std::string_view kernel, unsigned architecture) {
    const std::optional<FatbinEntry> cubin = find_cubin(fatbin, kernel, architecture);
    for (const FatbinEntry& entry : fitting_entries(fatbin, FatbinEntry::Kind::ptx, architecture)) {
        if (!cubin || (entry.architecture == cubin->architecture && entry.target_suffix == cubin->target_suffix)) {
            if (std::string text = entry.text(); has_entry(text, kernel)) {
                return text;
            }
        }
    }
    return std::nullopt;
}

}  // namespace assay::cuda
