#include "isa/elf_file.hpp"

#include <elf.h>

#include <algorithm>

#include "support/bits.hpp"
#include "support/fail.hpp"

namespace assay {
namespace {

[[noreturn]] void damaged(std::string_view reason) {
    fail(Status::invalid_image, "the ELF file is damaged or cut short: {}", reason);
}

std::string_view part(std::string_view bytes, uint64_t offset, uint64_t size) {
    if (offset > bytes.size() || size > bytes.size() - offset) {
        damaged(fmt::format("{} bytes at offset {} are not within its {}", size, offset, bytes.size()));
    }
    return bytes.substr(offset, size);
}

std::string_view name_in(const std::vector<ElfFile::Section>& sections, size_t table, uint32_t offset) {
    if (table >= sections.size() || sections[table].bytes.find('\0', offset) == std::string_view::npos) {
        damaged("a name lies outside its string table");
    }
    return sections[table].bytes.data() + offset;
}

}  // namespace

ElfFile::ElfFile(std::string_view bytes) {
    const auto header = load<Elf64_Ehdr>(part(bytes, 0, sizeof(Elf64_Ehdr)).data());
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB) {
        damaged("it is not a 64-bit little-endian file");
    }
    machine_ = header.e_machine;
    part(bytes, header.e_phoff, uint64_t{header.e_phnum} * sizeof(Elf64_Phdr));

    // Numbers that are too large for the file's header are in the first section's.
    const auto first = load<Elf64_Shdr>(part(bytes, header.e_shoff, sizeof(Elf64_Shdr)).data());
    const size_t count = header.e_shnum == 0 ? std::min<uint64_t>(first.sh_size, bytes.size()) : header.e_shnum;
    const size_t names = header.e_shstrndx == SHN_XINDEX ? first.sh_link : header.e_shstrndx;
    const std::string_view table = part(bytes, header.e_shoff, count * sizeof(Elf64_Shdr));

    std::vector<Elf64_Shdr> headers(count);
    for (size_t index = 0; index < count; ++index) {
        const Elf64_Shdr& section = headers[index] = load<Elf64_Shdr>(&table[index * sizeof(Elf64_Shdr)]);
        const bool takes_room = section.sh_type != SHT_NOBITS && section.sh_type != SHT_NULL;
        sections_.push_back({.bytes = takes_room ? part(bytes, section.sh_offset, section.sh_size) : "",
                             .size = section.sh_size,
                             .info = section.sh_info,
                             .header_offset = header.e_shoff + index * sizeof(Elf64_Shdr)});
    }
    for (size_t index = 0; index < count; ++index) {
        sections_[index].name = name_in(sections_, names, headers[index].sh_name);
        if (headers[index].sh_type != SHT_SYMTAB || !symbols_.empty()) {
            continue;
        }
        for (std::string_view rest = sections_[index].bytes; rest.size() >= sizeof(Elf64_Sym);
             rest.remove_prefix(sizeof(Elf64_Sym))) {
            const auto symbol = load<Elf64_Sym>(rest.data());
            symbols_.push_back({name_in(sections_, headers[index].sh_link, symbol.st_name),
                                static_cast<unsigned>(ELF64_ST_TYPE(symbol.st_info)), symbol.st_other, symbol.st_shndx,
                                symbol.st_size, symbol.st_value});
        }
    }
}

}  // namespace assay
