#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "support/descriptor.hpp"
#include "support/file_ledger.hpp"

namespace assay {

/// A file of lines that grows as work is done, so that work which was stopped can go on. One process holds it at a
/// time.
class Journal {
public:
    /// Opens or starts the journal of the work that `header`, one line, describes. A line that was cut short is
    /// dropped. A journal of other work is an Error, unless `discard_other` allows starting afresh.
    Journal(std::string path, const std::string& header, bool discard_other);

    /// Those that were there when it was opened.
    [[nodiscard]] const std::vector<std::string>& entries() const { return entries_; }

    /// Threads may call it at once.
    void append(const std::string& line);

    void remove();

private:
    std::string path_;
    OutputClaim claim_;
    Descriptor file_;
    std::vector<std::string> entries_;
    std::mutex mutex_;
    std::string failure_;  // It stays, as nothing may follow a line that was cut short.
};

}  // namespace assay
