#pragma once

// A way in which a kernel's answer depends on luck, as a model finds it.

#include <map>
#include <mutex>
#include <string>
#include <vector>

namespace assay {

struct CodePlace {
    std::string instruction;
    std::string file;  ///< Empty unless the code has line information.
    uint64_t line = 0;
    int module_line = 0;  ///< As in an Error.
};

struct Hazard {
    /// One of the accesses.
    struct Party {
        std::string deed;    ///< Such as "thread 3 of group 0 reads shared address 0x400 (tile + 0)".
        std::string kernel;  ///< Empty for a copy or fill.
        CodePlace place;
    };

    std::string kind;  ///< Such as "race".
    std::string kernel;
    std::string problem;
    std::vector<Party> parties;  ///< The earlier first.
    std::string remedy;
    uint64_t count = 1;
    std::string test;  ///< The first in which it was seen, if that is known.

    /// The same for all hazards of one kind between the same instructions.
    [[nodiscard]] std::string key() const;

    /// Several lines. The first starts with the kernel.
    [[nodiscard]] std::string text() const;
};

/// Set these variables to turn the checks off, or to the patterns of the kernels to pass, a line each.
inline constexpr const char* unchecked_variable = "ASSAY_UNCHECKED";
inline constexpr const char* ignore_variable = "ASSAY_IGNORE";

bool checks_hazards();

/// Whether a pattern matches the kernel's symbol, or its name with or without template arguments.
bool ignores_hazards_of(const std::string& symbol);

/// Hazards, each once with the sum of its counts, in the order in which they came. Threads may share one.
class HazardList {
public:
    /// Returns whether it is new.
    bool add(const Hazard& hazard);

    [[nodiscard]] std::vector<Hazard> all() const;

private:
    mutable std::mutex mutex_;
    std::vector<Hazard> hazards_;
    std::map<std::string, size_t> by_key_;
};

/// All that this process has found.
struct HazardJournal {
    HazardList told;
    HazardList ignored;
};

HazardJournal& hazard_journal();

}  // namespace assay
