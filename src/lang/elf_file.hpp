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
        uint32_t type = 0;
        uint64_t flags = 0;
        uint64_t address = 0;
    };

    struct Symbol {
        std::string_view name;
        unsigned type = 0;
        unsigned other = 0;
        size_t section = 0;
        uint64_t size = 0;
        uint64_t offset = 0;  ///< In its section; in a shared object, an address.
    };

    /// Throws an Error for a file that is cut short or malformed.
    explicit ElfFile(std::string_view bytes);

    [[nodiscard]] unsigned machine() const { return machine_; }
    [[nodiscard]] unsigned abi_version() const { return abi_version_; }
    [[nodiscard]] uint32_t flags() const { return flags_; }
    [[nodiscard]] bool is_relocatable() const { return is_relocatable_; }
    [[nodiscard]] const std::vector<Section>& sections() const { return sections_; }

    /// Of a stripped file, the dynamic ones.
    [[nodiscard]] const std::vector<Symbol>& symbols() const { return symbols_; }

    /// Null if there is none.
    [[nodiscard]] const Section* find_section(std::string_view name) const;

private:
    void read_symbols(std::string_view table, size_t names);
    std::string_view name_in(size_t table, uint32_t offset);
    void charge(uint64_t bytes);

    uint64_t allowance_bytes_;
    unsigned machine_ = 0;
    unsigned abi_version_ = 0;
    uint32_t flags_ = 0;
    bool is_relocatable_ = false;
    std::vector<Section> sections_;
    std::vector<Symbol> symbols_;
};

}  // namespace assay
