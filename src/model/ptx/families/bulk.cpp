#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <optional>
#include <span>
#include <vector>

#include "model/bulk/copies.hpp"
#include "model/nvidia/warp.hpp"
#include "model/ptx/families/families.hpp"

namespace assay::model {
namespace {

template <typename Work>
void add_for_each_thread(Recipe& recipe, Work work) {
    recipe.add([work](Batch& batch) { batch.for_each_lane([&](size_t lane) { work(batch, lane); }); });
}

/// The target is the first operand, and the ranks for a multicast are the last. Shared addresses are the low halves of
/// their generic ones.
class DeliveryOperands {
public:
    DeliveryOperands(Recipe& recipe, size_t mbarrier)
        : address_(op::resize<uint32_t>(recipe.read<uint64_t>(0))),
          mbarrier_(op::resize<uint32_t>(recipe.read<uint64_t>(mbarrier))) {
        if (recipe.form().has("multicast::cluster")) {
            ranks_ = recipe.read(recipe.operands() - 1);
        }
    }

    [[nodiscard]] bulk::Delivery in(const Batch& batch, size_t lane) const {
        return {batch[address_][lane], batch[mbarrier_][lane],
                ranks_ ? std::optional(batch[*ranks_][lane]) : std::nullopt};
    }

private:
    Word address_;
    Word mbarrier_;
    std::optional<Word> ranks_;
};

class BoxOperands {
public:
    BoxOperands(Recipe& recipe, size_t index)
        : map_(recipe.read<uint64_t>(index)), is_im2col_(!recipe.form().which({"im2col", "im2col_no_offs"}).empty()) {
        for (const ptx::Value& coordinate : std::span(recipe.operand(index)).subspan(1)) {
            corner_.push_back(recipe.read<uint32_t>(coordinate));
        }
        offsets_ = recipe.form().has("im2col") ? recipe.read_all(3, false) : offsets_;
    }

    [[nodiscard]] bulk::Box in(const Batch& batch, size_t lane) const {
        bulk::Box box{.map = batch[map_][lane], .rank = corner_.size(), .is_im2col = is_im2col_};
        std::ranges::transform(corner_, box.corner.begin(),
                               [&](Word word) { return static_cast<int32_t>(batch[word][lane]); });
        std::ranges::transform(offsets_, box.offsets.begin(), [&](Slot slot) { return batch[Word{slot.index}][lane]; });
        return box;
    }

private:
    Wide map_;
    bool is_im2col_;
    std::vector<Word> corner_;
    std::vector<Slot> offsets_;
};

std::optional<bulk::Reduction> reduction_in(const ptx::Form& form) {
    if (!form.has("reduce") && form.opcode != "red") {
        return std::nullopt;
    }
    const TypeInfo& type = info(form.type());
    return bulk::Reduction{update_of(form), type.kind == ValueKind::untyped
                                                ? *find_type(ValueKind::unsigned_integer, type.bits)
                                                : form.type()};
}

void define_bulk_run(Recipe& recipe) {
    const std::optional<bulk::Reduction> reduction = reduction_in(recipe.form());
    const Wide from = recipe.read<uint64_t>(1);
    const Word bytes = recipe.read(2);
    recipe.step().needs_turn = reduction.has_value();
    if (recipe.form().has("bulk_group")) {
        return add_for_each_thread(recipe, [=, to = Wide(recipe.read<uint64_t>(0))](Batch& batch, size_t lane) {
            bulk::store_run(batch, lane, batch[to][lane], batch[from][lane], batch[bytes][lane], reduction);
        });
    }
    add_for_each_thread(
        recipe, [=, to = DeliveryOperands(recipe, 3), loads = recipe.form().has("global")](Batch& batch, size_t lane) {
            if (loads) {
                bulk::load_run(batch, lane, to.in(batch, lane), batch[from][lane], batch[bytes][lane]);
            } else {
                bulk::pass_run(batch, lane, to.in(batch, lane), batch[from][lane], batch[bytes][lane], reduction);
            }
        });
}

void define_bulk_box(Recipe& recipe) {
    if (!recipe.form().has("bulk_group")) {
        return add_for_each_thread(
            recipe, [to = DeliveryOperands(recipe, 2), box = BoxOperands(recipe, 1)](Batch& batch, size_t lane) {
                bulk::load_box(batch, lane, to.in(batch, lane), box.in(batch, lane));
            });
    }
    const auto update = recipe.form().has("reduce") ? std::optional(update_of(recipe.form())) : std::nullopt;
    const Wide from = recipe.read<uint64_t>(1);
    recipe.step().needs_turn = update.has_value();
    add_for_each_thread(recipe, [=, box = BoxOperands(recipe, 0)](Batch& batch, size_t lane) {
        bulk::store_box(batch, lane, box.in(batch, lane), batch[from][lane], update);
    });
}

void define_value_passing(Recipe& recipe) {
    const size_t element_bytes = info(recipe.form().type()).bytes();
    const std::vector<Slot> elements = recipe.read_all(1, true);
    const std::optional<bulk::Reduction> reduction = reduction_in(recipe.form());
    add_for_each_thread(recipe, [=, to = DeliveryOperands(recipe, 2)](Batch& batch, size_t lane) {
        std::array<std::byte, bulk::piece_bytes> value{};
        for (size_t index = 0; index < elements.size(); ++index) {
            std::memcpy(&value[index * element_bytes], batch[Wide{elements[index].index}] + lane, element_bytes);
        }
        bulk::pass_value(batch, lane, to.in(batch, lane), std::span(value).first(elements.size() * element_bytes),
                         reduction);
    });
}

std::byte* reach_map(Batch& batch, Space space, size_t lane, Wide address, Access access) {
    constexpr size_t alignment = 64;
    return batch.memory().reach(space, lane, batch[address][lane], sizeof(StoredTensorMap), access, alignment);
}

void define_replacement(Recipe& recipe) {
    using enum bulk::MapField;
    const Meanings<bulk::MapField> fields = {
        {"global_address", address}, {"rank", rank},           {"box_dim", box},   {"global_dim", size},
        {"global_stride", stride},   {"element_stride", step}, {"elemtype", type}, {"interleave_layout", interleave},
        {"swizzle_mode", swizzle},   {"fill_mode", fill}};
    const bulk::MapField field = meaning_of(recipe.form(), fields).value();
    const size_t dimension = recipe.operands() == 3 ? recipe.operand(1).front().bits : 0;
    const Wide place = recipe.read<uint64_t>(0);
    const Wide value = recipe.read<uint64_t>(recipe.operands() - 1);
    add_for_each_thread(recipe, [=, space = memory_space(recipe.form())](Batch& batch, size_t lane) {
        std::byte* const bytes = reach_map(batch, space, lane, place, Access::write);
        auto map = load<StoredTensorMap>(bytes);
        bulk::replace_field(map, field, dimension, batch[value][lane]);
        store(bytes, map);
    });
}

/// The threads of a warp make one copy together.
void define_map_copy(Recipe& recipe) {
    nvidia::synchronise_warp(recipe, recipe.constant(whole_warp));
    recipe.add([to = Wide(recipe.read<uint64_t>(0)), from = Wide(recipe.read<uint64_t>(1))](Batch& batch) {
        batch.for_each_warp([&](size_t first, uint32_t lanes) {
            const size_t lane = first + std::countr_zero(lanes);
            const auto map = load<StoredTensorMap>(reach_map(batch, Space::shared, lane, from, Access::read));
            store(reach_map(batch, Space::global, lane, to, Access::write), map);
        });
    });
}

}  // namespace

void define_bulk(Recipe& recipe) {
    const ptx::Form& form = recipe.form();
    if (form.opcode == "tensormap") {
        form.has("replace") ? define_replacement(recipe) : define_map_copy(recipe);
    } else if (form.opcode != "cp") {
        define_value_passing(recipe);
    } else if (form.has("tensor")) {
        define_bulk_box(recipe);
    } else if (form.which({"commit_group", "wait_group"}).empty()) {  // Copies finish at once.
        define_bulk_run(recipe);
    }
}

}  // namespace assay::model
