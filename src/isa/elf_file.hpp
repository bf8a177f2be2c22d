#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace assay {

/// The sections and symbols of a 64-bit ELF file. It points into the caller's bytes.
/// It does without libelf, whose archive cannot go into the library that `capture` injects into other programs.
class ElfFile {
public:
    struct Section {
        std::string_view name;
        std::string_view bytes;  ///< Empty for one that takes no room in the file.
        uint64_t size = 0;
        uint32_t info = 0;
        size_t header_offset = 0;
    };

    struct Symbol {
        std::string_view name;
        unsigned type = 0;
        unsigned other = 0;
        size_t section = 0;
        uint64_t size = 0;
        uint64_t offset = 0;  ///< In its section.
    };

    /// Throws an Error for a file that is cut short or malformed.
    explicit ElfFile(std::string_view bytes);

    [[nodiscard]] unsigned machine() const { return machine_; }
    [[nodiscard]] const std::vector<Section>& sections() const { return sections_; }
    [[nodiscard]] const std::vector<Symbol>& symbols() const { return symbols_; }

private:
    unsigned machine_ = 0;
    std::vector<Section> sections_;
    std::vector<Symbol> symbols_;
};

}  // namespace assay
