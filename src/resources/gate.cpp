#include "resources/gate.hpp"

#include <algorithm>
#include <deque>
#include <filesystem>
#include <map>

#include "resources/occupancy.hpp"
#include "resources/target.hpp"
#include "support/demangle.hpp"
#include "support/fail.hpp"
#include "support/pattern.hpp"
#include "support/text.hpp"

namespace assay::resources {
namespace {

using Kind = KernelChange::Kind;
using Measure = std::optional<double>;

struct Metric {
    std::string_view name;
    Measure (*of)(const Kernel& kernel, const LaunchSize& launch);
    bool more_is_better = false;
};

template <auto member>
Measure field(const Kernel& kernel, const LaunchSize& /*launch*/) {
    return Measure(kernel.*member);
}

Measure occupancy_percent(const Kernel& kernel, const LaunchSize& launch) {
    const std::optional<Occupancy> occupancy = occupancy_of(kernel, launch);
    return occupancy ? Measure(occupancy->percent) : std::nullopt;
}

Measure dynamic_shared_bytes(const Kernel& kernel, const LaunchSize& launch) {
    return Measure(launch.or_else(kernel.launch).dynamic_shared_bytes);
}

constexpr Metric metrics[] = {{"registers", field<&Kernel::registers>},
                              {"scalar_registers", field<&Kernel::scalar_registers>},
                              {"static_shared_bytes", field<&Kernel::static_shared_bytes>},
                              {"dynamic_shared_bytes", dynamic_shared_bytes},
                              {"stack_bytes", field<&Kernel::stack_bytes>},
                              {"dynamic_stack", field<&Kernel::has_dynamic_stack>},
                              {"spills", field<&Kernel::spills>},
                              {"barriers", field<&Kernel::barriers>},
                              {"occupancy", occupancy_percent, true}};

class Excuses {
public:
    explicit Excuses(const std::vector<Exception>& exceptions) : exceptions_(exceptions) {
        for (const Exception& exception : exceptions) {
            patterns_.emplace_back(exception.kernel_pattern);
        }
    }

    [[nodiscard]] std::optional<std::string> find(const Kernel& kernel, std::string_view metric) const {
        for (size_t index = 0; index < exceptions_.size(); ++index) {
            const std::vector<std::string>& allowed = exceptions_[index].metrics;
            if ((allowed.empty() || std::ranges::count(allowed, metric) != 0) && covers(index, kernel)) {
                return exceptions_[index].reason;
            }
        }
        return std::nullopt;
    }

    void warn_of_stale(const std::vector<Kernel>& kernels, std::vector<std::string>& warnings) const {
        for (size_t index = 0; index < exceptions_.size(); ++index) {
            if (std::ranges::none_of(kernels, [&](const Kernel& kernel) { return covers(index, kernel); })) {
                warnings.push_back(fmt::format("the exception for {} matches no kernel",
                                               in_quotes(exceptions_[index].kernel_pattern)));
            }
        }
    }

private:
    [[nodiscard]] bool covers(size_t index, const Kernel& kernel) const {
        const std::optional<std::string>& target = exceptions_[index].target;
        return (!target || is_target(*target, kernel.target)) && patterns_[index].matches(kernel.symbol);
    }

    const std::vector<Exception>& exceptions_;
    std::deque<KernelPattern> patterns_;
};

/// How much of its name a kernel must share with its partner.
enum class Likeness { name_and_file, name, all_but_parameters, all_but_template_arguments };

std::string name_for(Likeness likeness, const Kernel& kernel) {
    if (likeness == Likeness::all_but_parameters) {
        return std::string(without_signature(kernel.name));
    }
    return likeness == Likeness::all_but_template_arguments ? plain_name(kernel.name) : kernel.name;
}

/// For each new kernel, the old one or null. The most alike pair first, and equals in order.
std::vector<const Kernel*> partners_of(const std::vector<Kernel>& kernels, std::vector<const Kernel*>& unpaired) {
    using enum Likeness;
    using Key = std::tuple<std::string, std::string_view, std::string_view>;
    std::vector<const Kernel*> partners(kernels.size());
    for (const Likeness likeness : {name_and_file, name, all_but_parameters, all_but_template_arguments}) {
        const auto key_of = [&](const Kernel& kernel) {
            return Key(name_for(likeness, kernel), kernel.target,
                       likeness == name_and_file ? std::string_view(kernel.file) : "");
        };
        std::multimap<Key, const Kernel*> waiting;
        for (const Kernel* old : unpaired) {
            waiting.emplace(key_of(*old), old);
        }
        for (size_t index = 0; index < kernels.size() && !waiting.empty(); ++index) {
            if (partners[index] != nullptr) {
                continue;
            }
            const Key key = key_of(kernels[index]);
            if (const auto found = waiting.lower_bound(key); found != waiting.end() && found->first == key) {
                partners[index] = waiting.extract(found).mapped();
            }
        }
        unpaired.clear();
        for (const auto& [key, old] : waiting) {
            unpaired.push_back(old);
        }
    }
    return partners;
}

KernelChange compare(const Kernel& old, const Kernel& now, const LaunchSize& asked, const Excuses& excuses) {
    KernelChange result{Kind::better, now.name, now.target, now.file};
    for (const Metric& metric : metrics) {
        const Measure from = metric.of(old, asked);
        const Measure to = metric.of(now, asked);
        if (!from || !to || *from == *to) {
            continue;
        }
        Change& change =
            result.changes.emplace_back(Change{metric.name, *from, *to, (*to > *from) != metric.more_is_better});
        if (change.is_worse) {
            change.excuse = excuses.find(now, metric.name);
            result.kind = std::min(result.kind, change.excuse ? Kind::excused : Kind::worse);
        }
    }
    return result;
}

}  // namespace

std::string_view name(Kind kind) {
    constexpr std::string_view names[] = {"worse", "excused", "better", "added", "removed"};
    return names[static_cast<size_t>(kind)];
}

size_t GateResult::count(Kind kind) const {
    return std::ranges::count(kernels, kind, &KernelChange::kind);
}

std::vector<std::string_view> metric_names() {
    std::vector<std::string_view> names;
    for (const Metric& metric : metrics) {
        names.push_back(metric.name);
    }
    return names;
}

GateResult compare_with(const Baseline& baseline, std::vector<Kernel>& kernels, const LaunchSize& asked) {
    for (Kernel& kernel : kernels) {
        kernel.file = std::filesystem::path(kernel.file).filename().string();
    }
    std::vector<const Kernel*> unpaired;
    unpaired.reserve(baseline.kernels.size());
    for (const Kernel& old : baseline.kernels) {
        unpaired.push_back(&old);
    }
    const std::vector<const Kernel*> partners = partners_of(kernels, unpaired);
    const Excuses excuses(baseline.exceptions);

    GateResult result;
    for (size_t index = 0; index < kernels.size(); ++index) {
        Kernel& now = kernels[index];
        if (partners[index] == nullptr) {
            result.kernels.push_back({Kind::added, now.name, now.target, now.file});
            continue;
        }
        now.launch = now.launch.or_else(partners[index]->launch);
        ++result.compared;
        if (KernelChange change = compare(*partners[index], now, asked, excuses); change.changes.empty()) {
            ++result.unchanged;
        } else {
            result.kernels.push_back(std::move(change));
        }
    }
    for (const Kernel* old : unpaired) {
        result.kernels.push_back({Kind::removed, old->name, old->target, old->file});
    }
    std::ranges::stable_sort(result.kernels, {}, &KernelChange::kind);
    excuses.warn_of_stale(kernels, result.warnings);
    return result;
}

}  // namespace assay::resources
