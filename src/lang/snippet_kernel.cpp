#include "lang/snippet_kernel.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

namespace assay {

SnippetKernel::SnippetKernel(std::shared_ptr<Device> device, WrappedModule wrapped, const ProbeOptions& options)
    : device_(std::move(device)),
      module_(std::move(wrapped.code), options.opt_level),
      kernel_(std::move(wrapped.kernel)),
      origins_(std::move(wrapped.origins)),
      warnings_(std::move(wrapped.warnings)),
      own_instructions_(std::move(wrapped.own_instructions)),
      shared_bytes_(options.shared_bytes),
      timeout_(options.timeout),
      grouping_(options.grouping),
      doubt_(wrapped.doubt) {}

Error SnippetKernel::translated(const Error& error) const {
    if (const auto origin = origins_.find(error.module_line()); origin != origins_.end()) {
        return {error.kind(), origin->second.snippet.code().source.annotate(origin->second.place, error.what())};
    }
    if (error.kind() == ErrorKind::interrupted) {
        return error;
    }
    const std::string place = error.module_line() == 0 || module_.is_machine_code()
                                  ? device_->info().id
                                  : fmt::format("line {} of the wrapper (see --show-code)", error.module_line());
    return {error.kind(), fmt::format("{}: {}", place, error.what())};
}

void SnippetKernel::compile() {
    try {
        compilation_ = device_->compile(module_);
    } catch (const Error& error) {
        throw translated(error);
    }
}

Launch SnippetKernel::launch(uint32_t groups, uint32_t group_size) const {
    using enum WrappedModule::Doubt;
    const bool is_checked = doubt_ == each_launch || (doubt_ == first_launch && !*has_passed_);
    return {.module = module_,
            .kernel = kernel_,
            .grid = {groups},
            .group = {group_size},
            .shared_bytes = shared_bytes_,
            .timeout = timeout_,
            .checks = is_checked ? Checks::with_answers : Checks::none};
}

void SnippetKernel::run(const Launch& launch) const {
    try {
        device_->run(launch);
        *has_passed_ = true;
    } catch (const Error& error) {
        throw translated(error);
    }
}

void SnippetKernel::run_rows(uint32_t group_size, const Rows& inputs, Rows& outputs,
                             std::span<const Buffer> first_buffers) const {
    Launch whole = launch(inputs.padded_size() / group_size, group_size);
    whole.grouping = grouping_;
    for (const Buffer& buffer : first_buffers) {
        whole.add_buffer(buffer);
    }
    whole.add_buffer({const_cast<Rows&>(inputs).storage(), Buffer::Use::input, true});
    whole.add_buffer({outputs.storage(), Buffer::Use::output, true});
    run(whole);
}

void SnippetKernel::add_notes(Receipt& receipt) const {
    constexpr size_t most_warnings = 10;
    receipt.warnings = warnings_;
    std::set<std::pair<std::string, Verification>> listed;
    for (const Compilation::Note& note : compilation_.notes) {
        const auto origin = origins_.find(note.line);
        const bool is_wrappers = note.line == 0
                                     ? !own_instructions_.empty() && !own_instructions_.contains(note.instruction)
                                     : origin == origins_.end();
        if (is_wrappers) {
            continue;
        }
        if (listed.emplace(note.instruction, note.verification).second) {
            receipt.instructions.push_back({note.instruction, note.verification});
        }
        receipt.verification = std::min(receipt.verification.value_or(note.verification), note.verification);
        if (note.warning.empty() || receipt.warnings.size() >= most_warnings) {
            continue;
        }
        const std::string warning =
            origin == origins_.end()
                ? note.warning
                : fmt::format("{}: {}", origin->second.snippet.code().source.describe(origin->second.place),
                              note.warning);
        if (std::ranges::count(receipt.warnings, warning) == 0) {
            receipt.warnings.push_back(warning);
        }
    }
}

}  // namespace assay
