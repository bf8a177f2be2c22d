#pragma once

#include <functional>

#include "cli/command.hpp"
#include "probe/recording/many_probes.hpp"

namespace assay::cli {

/// The options that `record` and `check` share.
struct JobArguments {
    std::string device;
    std::string timeout = "10";
    std::string jobs;
    std::vector<std::string> only;
    std::string format;
    bool quiet = false;

    std::vector<Option> options();

    /// For AMD's code, `amd_target` says which model is meant.
    [[nodiscard]] JobOptions job_options(Isa language, std::string_view amd_target) const;

    /// Keeps the probes whose names match --only. Throws an Error if none does.
    template <typename Item, typename NameOf>
    void select(std::vector<Item>& probes, const NameOf& name_of) const {
        std::erase_if(probes, [&](const Item& probe) { return !is_selected(name_of(probe)); });
        require_some(probes.size());
    }

private:
    [[nodiscard]] bool is_selected(const std::string& name) const;
    void require_some(size_t probes) const;
};

}  // namespace assay::cli
