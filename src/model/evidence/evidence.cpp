#include "model/evidence/evidence.hpp"

#include <algorithm>
#include <charconv>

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

Verification Evidence::label(std::string_view model) const {
    for (const Verification earned : {Verification::sampled, Verification::exhaustive}) {
        if (outcome == name(earned) && fingerprint == model) {
            return earned;
        }
    }
    return Verification::manual;
}

std::vector<Evidence> find_evidence(std::string_view file, const std::string& key) {
    std::vector<Evidence> found;
    for (std::string_view rest = from_line(file, key); rest.starts_with(key + "\t") || rest.starts_with(key + " ");) {
        const std::string_view line = rest.substr(0, rest.find('\n'));
        rest.remove_prefix(std::min(line.size() + 1, rest.size()));
        found.push_back(Evidence::parse(line));
    }
    return found;
}

}  // namespace assay::model
