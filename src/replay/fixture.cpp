#include "replay/fixture.hpp"

#include <algorithm>
#include <filesystem>

#include "replay/capture_format.hpp"
#include "replay/manifest.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::replay {

namespace fs = std::filesystem;

bool is_capture(const std::string& folder) {
    std::error_code ignored;
    return fs::exists(fs::path(folder) / capture_file::record, ignored);
}

bool is_unfinished_capture(const std::string& folder) {
    std::error_code ignored;
    return !is_capture(folder) && fs::exists(fs::path(folder) / capture_file::chunks, ignored);
}

bool is_fixture(const std::string& folder) {
    std::error_code ignored;
    return is_capture(folder) || fs::exists(fs::path(folder) / manifest_name, ignored);
}

Fixture read_fixture(const std::string& folder) {
    for (const char* name : capture_file::all) {
        note_input(fs::path(folder) / name);
    }
    return is_capture(folder) ? read_capture(folder) : read_plain_fixture(folder);
}

std::vector<std::string> fixtures_in(const std::string& folder) {
    if (is_fixture(folder)) {
        return {folder};
    }
    std::error_code failure;
    std::vector<std::string> found;
    const auto require_finished = [&](const fs::path& path) {
        if (is_unfinished_capture(path)) {
            bad_input(
                "{} is an incomplete capture: it was stopped, or the disk was full, before its inputs were saved; "
                "remove it and capture again",
                path.string());
        }
    };
    require_finished(folder);
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, failure)) {
        require_finished(entry.path());
        if (is_capture(entry.path())) {
            found.push_back(entry.path());
        }
    }
    if (failure) {
        bad_input("cannot read {}: {}", folder, failure.message());
    }
    if (found.empty()) {
        bad_input("{} has no {} or {}, and no capture in it", folder, manifest_name, capture_file::record);
    }
    std::ranges::sort(found);
    return found;
}

std::string file_inside(const std::string& folder, const std::string& name) {
    const fs::path path = fs::path(folder) / name;
    std::error_code failure;
    const fs::path within = fs::weakly_canonical(fs::absolute(path, failure), failure)
                                .lexically_relative(fs::weakly_canonical(fs::absolute(folder, failure), failure));
    if (name.find('\0') != std::string::npos || within.empty() || *within.begin() == "..") {
        bad_input("{} leads out of the folder {}; put the file itself there", in_quotes(name), folder);
    }
    if (!fs::is_regular_file(path, failure)) {
        bad_input("{} is missing, or is not a regular file", path.string());
    }
    return path;
}

}  // namespace assay::replay
