#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>

#include "backend/messages.hpp"
#include "harness.hpp"

namespace assay::test {

inline const std::string ptx_start = ".version 8.0\n.target sm_90a\n.address_size 64\n";

inline void expect_outcome(const Outcome& outcome, int status, const std::string& words) {
    EXPECT_EQ(outcome.status, status) << words << "\n" << outcome.out << outcome.err;
    EXPECT_THAT(outcome.out + outcome.err, HasSubstr(words));
}

inline nlohmann::json json_from(std::vector<std::string> arguments) {
    arguments.insert(arguments.end(), {"--format", "json"});
    const Outcome outcome = run_assay(arguments);
    EXPECT_LE(outcome.status, 1) << outcome.err;
    return nlohmann::json::parse(outcome.out);
}

}  // namespace assay::test
