#include "model/sass/evidence.hpp"

#include <algorithm>
#include <set>

#include "lang/sass/form.hpp"
#include "model/nvidia/special_registers.hpp"
#include "support/sha256.hpp"

namespace assay::model::sm90 {
namespace {

void add_notes_on(const ElfFile::Section& code, std::string_view evidence, std::vector<Compilation::Note>& notes) {
    std::vector<sass::Word> words(code.bytes.size() / sass::Word::bytes);
    code.bytes.copy(reinterpret_cast<char*>(words.data()), words.size() * sass::Word::bytes);
    for (const std::string& form : sass::forms_in(words)) {
        Verification strongest = Verification::manual;
        for (const Evidence& found : find_evidence(evidence, form)) {
            strongest = std::max(strongest, found.label(fingerprint()));
        }
        if (sass::names_a_clock(form)) {
            notes.push_back({0, form, Verification::approximate, nvidia::warning_of_clocks});
        } else if (form.find("SR_VIRTUALSMID") != std::string::npos) {
            notes.push_back({0, form, Verification::approximate,
                             "this reads its multiprocessor's number, which on a GPU differs from run to run"});
        } else if (form != "BPT.TRAP") {  // It has no part in any answer.
            notes.push_back({.instruction = form, .verification = strongest});
        }
    }
}

}  // namespace

std::string_view fingerprint() {
    return built_evidence.fingerprint("sass");
}

std::string key_of_code(const sass::Cubin& cubin) {
    constexpr size_t digits = 16;
    Sha256 hash;
    for (const ElfFile::Section& section : cubin.elf().sections()) {
        if (sass::Cubin::is_code(section) || section.name.starts_with(".nv.constant") ||
            section.name.starts_with(".nv.global")) {
            hash.add(section.name).add(section.bytes);
        }
    }
    return "#" + to_hex(hash.finish()).substr(0, digits);
}

std::vector<Compilation::Note> notes_on(const sass::Cubin::Kernel& kernel) {
    std::vector<Compilation::Note> notes;
    add_notes_on(*kernel.code, built_evidence.of_machine_code, notes);
    return notes;
}

void add_notes(Compilation& compilation, const sass::Cubin& cubin, std::string_view evidence) {
    for (const Evidence& found : find_evidence(evidence, key_of_code(cubin))) {
        if (found.label(fingerprint()) == Verification::exhaustive) {
            const std::string probe = found.probe.substr(found.probe.find(' ') + 1);
            compilation.notes.push_back(
                {.instruction = "the code of " + probe, .verification = Verification::exhaustive});
            return;
        }
    }
    std::set<const ElfFile::Section*> of_kernels;
    for (const sass::Cubin::Kernel& kernel : cubin.kernels()) {
        const size_t first = compilation.notes.size();
        add_notes_on(*kernel.code, evidence, compilation.notes);
        compilation.kernels.push_back({kernel.signature.name, first, compilation.notes.size()});
        of_kernels.insert(kernel.code);
    }
    for (const ElfFile::Section& section : cubin.elf().sections()) {
        if (sass::Cubin::is_code(section) && !of_kernels.contains(&section)) {
            add_notes_on(section, evidence, compilation.notes);
        }
    }
}

}  // namespace assay::model::sm90
