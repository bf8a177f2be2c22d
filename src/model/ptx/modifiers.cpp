#include "model/ptx/modifiers.hpp"

namespace assay::model {

Rounding rounding_of(const ptx::Form& form) {
    const Meanings<Rounding> roundings = {{"rz", Rounding::toward_zero},  {"rzi", Rounding::toward_zero},
                                          {"rm", Rounding::down},         {"rmi", Rounding::down},
                                          {"rp", Rounding::up},           {"rpi", Rounding::up},
                                          {"rna", Rounding::nearest_away}};
    return meaning_of(form, roundings).value_or(Rounding::nearest_even);
}

op::FloatMode float_mode_of(const ptx::Form& form) {
    const Meanings<op::Clamp> clamps = {{"sat", op::Clamp::zero_to_one}, {"relu", op::Clamp::not_negative}};
    return {rounding_of(form), form.has("ftz"), meaning_of(form, clamps).value_or(op::Clamp::none)};
}

Relations relations_of(const ptx::Form& form) {
    using namespace relation;
    const Meanings<Relations> comparisons = {
        {"eq", equal},
        {"ne", less | greater},
        {"lt", less},
        {"le", less | equal},
        {"gt", greater},
        {"ge", greater | equal},
        {"lo", less},
        {"ls", less | equal},
        {"hi", greater},
        {"hs", greater | equal},
        {"equ", equal | unordered},
        {"neu", less | greater | unordered},
        {"ltu", less | unordered},
        {"leu", less | equal | unordered},
        {"gtu", greater | unordered},
        {"geu", greater | equal | unordered},
        {"num", less | equal | greater},
        {"nan", unordered},
    };
    return meaning_of(form, comparisons).value_or(0);
}

std::optional<op::Logic> logic_of(const ptx::Form& form) {
    return meaning_of<op::Logic>(form,
                                 {{"and", op::Logic::both}, {"or", op::Logic::either}, {"xor", op::Logic::just_one}});
}

op::Update update_of(const ptx::Form& form) {
    using op::Update;
    const Meanings<Update> updates = {{"and", Update::keep_common_bits},
                                      {"or", Update::set_bits},
                                      {"xor", Update::flip_bits},
                                      {"exch", Update::replace},
                                      {"inc", Update::count_up},
                                      {"dec", Update::count_down},
                                      {"min", Update::least},
                                      {"max", Update::greatest},
                                      {"cas", Update::replace_if_equal}};
    return meaning_of(form, updates).value_or(Update::add);
}

Space memory_space(ptx::Space space) {
    switch (space) {
        case ptx::Space::global: return Space::global;
        case ptx::Space::shared: return Space::shared;
        case ptx::Space::local: return Space::local;
        case ptx::Space::constant: return Space::constant;
        case ptx::Space::param: return Space::parameter;
        default: return Space::generic;
    }
}

bool is_strong_access(const ptx::Form& form) {
    const Space space = memory_space(form);
    return (space == Space::global || space == Space::generic) && !form.has("nc") &&
           !form.which({"volatile", "relaxed", "acquire", "release", "cg", "cv", "wt"}).empty();
}

}  // namespace assay::model
