// A line of the docs that starts with "$ assay " is run on the model, and must print the lines that follow it.

#include <filesystem>

#include "harness.hpp"
#include "support/text.hpp"
#include "support/text_reader.hpp"

namespace assay::test {
namespace {

TEST(Docs, ExamplesPrintWhatTheyShow) {
    std::vector<std::string> pages = {source_path("README.md")};
    for (const auto& entry : std::filesystem::recursive_directory_iterator(source_path("docs"))) {
        if (entry.path().extension() == ".md") {
            pages.push_back(entry.path().string());
        }
    }
    size_t examples = 0;
    for (const std::string& page : pages) {
        const std::string text = read_text_file(page, 1 << 24);
        const std::vector<std::string_view> lines = split(text, '\n');
        for (auto line = lines.begin(); line != lines.end(); ++line) {
            if (!line->starts_with("$ assay ")) {
                continue;
            }
            const bool takes_device =
                !line->starts_with("$ assay inspect") && line->find(" -d ") == std::string_view::npos;
            const std::string command = R"(cd "$1"; assay() { "$0" "$@" )" +
                                        std::string(takes_device ? "-d model" : "") + " 2>/dev/null; }; " +
                                        std::string(line->substr(2));
            std::string shown;
            for (auto next = line + 1; next != lines.end() && !next->starts_with("```") && !next->starts_with("$ ");
                 ++next) {
                shown.append(*next).append("\n");
            }
            EXPECT_EQ(run_process({"sh", "-c", command, program_path(), source_path(".")}).output, shown)
                << page << ": " << *line;
            ++examples;
        }
    }
    EXPECT_GE(examples, 5);
}

}  // namespace
}  // namespace assay::test
