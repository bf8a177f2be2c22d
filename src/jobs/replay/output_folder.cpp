#include "jobs/replay/output_folder.hpp"

#include <unistd.h>

#include "support/fail.hpp"
#include "support/file_ledger.hpp"
#include "support/text.hpp"

namespace assay::replay {
namespace {

namespace fs = std::filesystem;

bool names_an_allocation(const fs::path& path) {
    constexpr std::string_view start = "alloc-";
    const std::string stem = path.stem();
    return path.extension() == ".bin" && stem.starts_with(start) && whole_number(stem.substr(start.size()));
}

}  // namespace

OutputFolder::OutputFolder(const std::string& folder)
    : folder_(folder), draft_(folder_ / fmt::format(".assay-{}.part", ::getpid())) {
    if (is_fixture(folder)) {
        bad_input("the output folder {} is a fixture, whose inputs would be lost; choose another", folder);
    }
    std::error_code failure;
    if (fs::create_directories(folder_, failure); failure) {
        bad_input("cannot make the folder {}: {}", folder, failure.message());
    }
    static_cast<void>(earlier_files());
    fs::remove_all(draft_, failure);
    fs::create_directory(draft_, failure);
    check(failure);
}

OutputFolder::~OutputFolder() {
    std::error_code ignored;
    fs::remove_all(draft_, ignored);
}

void OutputFolder::check(const std::error_code& failure) const {
    if (failure) {
        bad_input("cannot write in the folder {}: {}", folder_.string(), failure.message());
    }
}

/// Refuses any that cannot be removed without loss. A link goes, and what it points to stays.
std::vector<fs::path> OutputFolder::earlier_files() const {
    std::vector<fs::path> paths;
    std::error_code failure;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder_, failure)) {
        if (!names_an_allocation(entry.path())) {
            continue;
        }
        if (std::error_code ignored; !entry.is_symlink(ignored)) {
            if (!entry.is_regular_file(ignored)) {
                bad_input("cannot write {}: it is not a regular file", entry.path().string());
            }
            require_no_input(entry.path());
        }
        paths.push_back(entry.path());
    }
    check(failure);
    return paths;
}

// All of the old files go first, so that no moment shows a mix of two runs.
void OutputFolder::commit() {
    std::error_code failure;
    for (const fs::path& path : earlier_files()) {
        fs::remove(path, failure);
        check(failure);
    }
    const std::vector<fs::directory_entry> drafts(fs::directory_iterator(draft_, failure), {});
    check(failure);
    for (const fs::directory_entry& draft : drafts) {
        fs::rename(draft, folder_ / draft.path().filename(), failure);
        check(failure);
    }
}

}  // namespace assay::replay
