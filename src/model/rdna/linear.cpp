#include "model/rdna/linear.hpp"

#include <map>

namespace assay::model::rdna {
namespace {

using Sources = std::array<Linear, 3>;
using LinearRule = std::optional<Linear> (*)(const Sources&);

Linear sum(Linear a, Linear b) {
    return {a.base + b.base, a.per_thread + b.per_thread, a.per_group + b.per_group};
}

std::optional<Linear> shifted(Linear value, Linear count) {
    const unsigned by = count.base % 32;
    return count.is_uniform() ? std::optional(Linear{value.base << by, value.per_thread << by, value.per_group << by})
                              : std::nullopt;
}

LinearRule rule_for(std::string_view name) {
    static const std::map<std::string_view, LinearRule> rules = {
        {"mov_b32", [](const Sources& x) { return std::optional(x[0]); }},
        {"add_nc_u32", [](const Sources& x) { return std::optional(sum(x[0], x[1])); }},
        {"lshlrev_b32", [](const Sources& x) { return shifted(x[1], x[0]); }},
        {"add_lshl_u32", [](const Sources& x) { return shifted(sum(x[0], x[1]), x[2]); }}};
    const auto found = rules.find(name);
    return found == rules.end() ? nullptr : found->second;
}

std::optional<Linear> linear_scalar(const uint32_t* values, const Run& run) {
    const size_t waves_per_group = run.waves / run.batch.groups();
    const uint32_t step = run.waves > waves_per_group ? values[waves_per_group] - values[0] : 0;
    uint32_t strays = 0;
    for (size_t wave = waves_per_group; wave < run.waves; ++wave) {
        strays |= values[wave] ^ (values[wave - waves_per_group] + step);
    }
    return strays == 0 && are_equal(values, waves_per_group) ? std::optional(Linear{values[0], 0, step}) : std::nullopt;
}

std::optional<Linear> linear_value(const Source& source, const Run& run) {
    if (source.operand.is_scalar()) {
        return linear_scalar(run.scalar(source.operand.number), run);
    }
    if (source.uniform) {
        return Linear{source.uniform->in(run, 0)};
    }
    const Linear* const held = run.batch.linear({source.operand.number});
    return held == nullptr ? std::nullopt : std::optional(*held);
}

bool set_linear(const VectorPlan& plan, LinearRule rule, const Run& run) {
    Sources sources;
    for (size_t index = 0; index < plan.sources.size(); ++index) {
        const std::optional<Linear> value = linear_value(plan.sources[index], run);
        if (!value) {
            return false;
        }
        sources.at(index) = *value;
    }
    const std::optional<Linear> result = rule(sources);
    if (result) {
        run.batch.set_linear({plan.destination.operand.number}, *result);
    }
    return result.has_value();
}

}  // namespace

Effect::Shortcut shortcut_for(std::string_view name, const VectorPlan& plan) {
    const auto is_modified = [](const Source& source) {
        return source.bits != 32 || source.operand.is_absolute || source.operand.is_negated;
    };
    const LinearRule rule = plan.clamps || std::ranges::any_of(plan.sources, is_modified) ? nullptr : rule_for(name);
    return [plan, rule](Run& run) {
        if (rule != nullptr && set_linear(plan, rule, run)) {
            return true;
        }
        for (const Source& source : plan.sources) {
            for (unsigned part = 0; source.operand.is_vector() && part < divide_up(bits_of(source.type), 32); ++part) {
                run.batch.spell_out({source.operand.number + part});
            }
        }
        run.batch.will_write({plan.destination.operand.number}, false);
        plan.commit(run, plan.evaluate(run));
        return true;
    };
}

}  // namespace assay::model::rdna
