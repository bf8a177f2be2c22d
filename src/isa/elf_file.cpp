#include "isa/elf_file.hpp"

#include <gelf.h>

#include <memory>

#include "support/bits.hpp"
#include "support/fail.hpp"

namespace assay {
namespace {

[[noreturn]] void damaged(std::string_view reason) {
    fail(Status::invalid_image, "the ELF file is damaged or cut short: {}", reason);
}

template <typename Pointer>
Pointer checked(Pointer result) {
    if (result == nullptr) {
        const char* reason = elf_errmsg(elf_errno());
        damaged(reason == nullptr ? "its header is not that of a 64-bit file" : reason);
    }
    return result;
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
    [[maybe_unused]] static const unsigned version = elf_version(EV_CURRENT);
    // It does not write to a file that is only read.
    const std::unique_ptr<Elf, int (*)(Elf*)> elf(checked(elf_memory(const_cast<char*>(bytes.data()), bytes.size())),
                                                  elf_end);
    GElf_Ehdr header{};
    checked(gelf_getehdr(elf.get(), &header));
    size_t count = 0;
    size_t names = 0;
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB) {
        damaged("it is not a 64-bit little-endian file");
    }
    part(bytes, header.e_shoff, uint64_t{header.e_shnum} * sizeof(Elf64_Shdr));
    part(bytes, header.e_phoff, uint64_t{header.e_phnum} * sizeof(Elf64_Phdr));
    if (elf_getshdrnum(elf.get(), &count) != 0 || elf_getshdrstrndx(elf.get(), &names) != 0) {
        damaged("it has no table of sections");
    }
    machine_ = header.e_machine;

    std::vector<GElf_Shdr> headers(count);
    for (size_t index = 0; index < count; ++index) {
        const GElf_Shdr& section = *checked(gelf_getshdr(elf_getscn(elf.get(), index), &headers[index]));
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
                                static_cast<unsigned>(ELF64_ST_TYPE(symbol.st_info)), symbol.st_other,
                                symbol.st_shndx});
        }
    }
}

}  // namespace assay
