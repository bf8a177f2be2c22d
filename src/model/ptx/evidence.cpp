#include "model/ptx/evidence.hpp"

#include <algorithm>
#include <charconv>

#include "model/ptx/built_evidence.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::model {
namespace {

/// The text from the first line that does not sort before `key`.
std::string_view from_line(std::string_view text, std::string_view key) {
    size_t low = 0;
    size_t high = text.size();
    while (low < high) {
        const size_t middle = (low + high) / 2;
        const size_t start = middle == 0 ? 0 : text.rfind('\n', middle - 1) + 1;
        if (text.substr(start, key.size()) < key) {
            low = std::min(text.find('\n', middle), text.size() - 1) + 1;
        } else {
            high = start;
        }
    }
    return text.substr(low);
}

}  // namespace

Evidence Evidence::parse(std::string_view line) {
    const std::vector<std::string_view> fields = split(line, '\t');
    uint64_t inputs = 0;
    if (fields.size() != 5 || std::from_chars(fields[2].begin(), fields[2].end(), inputs).ptr != fields[2].end()) {
        bad_input("{} is not a line of evidence, which has five fields", in_quotes(line));
    }
    return {std::string(fields[0]), std::string(fields[1]), inputs, std::string(fields[3]), std::string(fields[4])};
}

std::string Evidence::line() const {
    return fmt::format("{}\t{}\t{}\t{}\t{}", probe, outcome, inputs, fingerprint, results);
}

std::string_view embedded_evidence() {
    return built_evidence.text;
}

std::string_view fingerprint(ptx::Family family) {
    return std::ranges::find(built_evidence.fingerprints, name(family), &FamilyFingerprint::family)->hash;
}

Verification verification_of(const ptx::Form& form, std::string_view evidence) {
    const std::string key = name_without_hints(form);
    std::optional<Verification> weakest;
    for (std::string_view rest = from_line(evidence, key);
         rest.starts_with(key + "\t") || rest.starts_with(key + " ");) {
        const std::string_view line = rest.substr(0, rest.find('\n'));
        rest.remove_prefix(std::min(line.size() + 1, rest.size()));
        const Evidence found = Evidence::parse(line);
        Verification level = Verification::manual;
        for (const Verification earned : {Verification::sampled, Verification::exhaustive}) {
            level = found.outcome == name(earned) && found.fingerprint == fingerprint(form.family()) ? earned : level;
        }
        weakest = std::min(level, weakest.value_or(level));
    }
    return weakest.value_or(Verification::manual);
}

}  // namespace assay::model
