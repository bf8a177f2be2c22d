#include <algorithm>
#include <array>
#include <cstring>
#include <optional>
#include <span>
#include <vector>

#include "model/nvidia/accesses.hpp"
#include "model/nvidia/cluster.hpp"
#include "model/nvidia/hopper.hpp"
#include "model/sass/dense_access.hpp"
#include "model/sass/families/addresses.hpp"
#include "model/sass/families/families.hpp"
#include "model/sass/last_word.hpp"
#include "support/fail.hpp"

namespace assay::model::sm90 {
namespace {

/// A strong access is in one piece; any other goes a register at a time.
nvidia::Transfer transfer_of(const Builder& builder, Access access) {
    const bool is_strong = builder.has("STRONG") || builder.has("MMIO");
    return {space_of(builder), access, is_strong ? access_bytes(builder) : std::min(access_bytes(builder), 4U),
            is_strong};
}

bool can_take_at_once(nvidia::Transfer transfer) {
    return transfer.space == Space::global && !transfer.is_strong;
}

void write_loaded(Builder& builder, std::vector<WordTerm> words) {
    if (builder.has("S8") || builder.has("S16")) {
        words.front() = op::extract(words.front(), 0, 8 * access_bytes(builder), true);
    }
    builder.write_run(0, words);
}

void define_load(Builder& builder) {
    const nvidia::Transfer transfer = transfer_of(builder, Access::read);
    if (transfer.element_bytes == nvidia::wide_cell_bytes) {
        const WideTerm cell = address_in(builder, transfer.space, builder.operand(1));
        return builder.write_run(0, nvidia::add_wide_access(builder, transfer.space, cell, Access::read, {}));
    }
    const LaneAddresses address = lane_addresses_in(builder, transfer.space, builder.operand(1));
    if (transfer.element_bytes == sizeof(uint64_t)) {
        const WideTerm pair = builder.temporary<uint64_t>();
        nvidia::add_transfer(builder, transfer, address, {pair.slot()});
        return builder.write(0, pair);
    }
    const unsigned elements = access_bytes(builder) / transfer.element_bytes;
    const std::vector<WordTerm> words = temporaries(builder, elements);
    nvidia::add_transfer(builder, transfer, address, slots_of(words));
    if (access_bytes(builder) == sizeof(uint32_t)) {
        let_load_reach_last_word(builder, transfer.space, address, words.front());
    }
    write_loaded(builder, words);
    if (!builder.operand(0).is_fixed() && can_take_at_once(transfer) && !builder.has("S8") && !builder.has("S16")) {
        std::vector<Word> targets;
        for (unsigned part = 0; part < elements; ++part) {
            targets.push_back(builder.destination(builder.operand(0), part).value());
        }
        add_access_shortcut(builder, Access::read, access_bytes(builder), builder.operand(1), std::move(targets));
    }
}

void define_store(Builder& builder) {
    const nvidia::Transfer transfer = transfer_of(builder, Access::write);
    if (transfer.element_bytes == nvidia::wide_cell_bytes) {
        const WideTerm cell = address_in(builder, transfer.space, builder.operand(0));
        nvidia::add_wide_access(builder, transfer.space, cell, Access::write,
                                {.replacement = wide_cell_in(builder, 1)});
        return;
    }
    const LaneAddresses address = lane_addresses_in(builder, transfer.space, builder.operand(0));
    const std::vector<WordTerm> words =
        builder.raw_run(builder.operand(1), divide_up(access_bytes(builder), sizeof(uint32_t)));
    const bool is_pair = transfer.element_bytes == sizeof(uint64_t);
    nvidia::add_transfer(builder, transfer, address,
                         is_pair ? std::vector{op::join(words[0], words[1]).slot()} : slots_of(words));
    if (can_take_at_once(transfer)) {
        add_access_shortcut(builder, Access::write, access_bytes(builder), builder.operand(0),
                            {words.begin(), words.end()});
    }
}

std::vector<WordTerm> constant_at_offset(Builder& builder, Operand source, unsigned bytes) {
    if (source.value % bytes != 0) {
        fail(Status::misaligned_address, "the offset of its constant is no multiple of {}", bytes);
    }
    const unsigned in_word = bit_field(source.value, 0, 2);
    source.value -= in_word;
    std::vector<WordTerm> words = builder.raw_run(source, divide_up(bytes, sizeof(uint32_t)));
    if (bytes < sizeof(uint32_t)) {
        words.front() = op::extract(words.front(), 8 * in_word, 8 * bytes);
    }
    return words;
}

const std::byte* reach_constant(Batch& batch, size_t lane, unsigned bank, std::span<const std::byte> fixed,
                                uint64_t offset, unsigned bytes) {
    if (bank == launch_bank && !is_known_launch_constant(offset)) {
        unsupported("the model does not know what the driver puts at {:#x} of constant bank 0", offset);
    }
    if (bank == launch_bank || bank == variables_bank) {
        return batch.memory().reach(bank == launch_bank ? Space::parameter : Space::constant, lane, offset, bytes,
                                    Access::read);
    }
    if (offset + bytes > fixed.size() || offset % bytes != 0) {
        fail(Status::illegal_address, "{} reads {} bytes at {:#x} of constant bank {}, which has {}",
             batch.describe(lane), bytes, offset, bank, fixed.size());
    }
    return &fixed[offset];
}

void define_constant_load(Builder& builder) {
    const Operand& source = builder.operand(1);
    const unsigned bytes = access_bytes(builder);
    if (source.number == sass::zero_register && source.uniform == sass::zero_uniform_register) {
        return write_loaded(builder, constant_at_offset(builder, source, bytes));
    }
    const auto fixed = builder.registers.code.fixed_banks.find(source.bank);
    const auto contents =
        fixed == builder.registers.code.fixed_banks.end() ? std::span<const std::byte>() : fixed->second;
    const WideTerm offsets = address_in(builder, Space::constant, source);
    const WideTerm loaded = builder.temporary<uint64_t>();
    builder.add([=, bank = source.bank](Batch& batch) {
        batch.for_each_lane([&](size_t lane) {
            batch[loaded][lane] = 0;
            std::memcpy(batch[loaded] + lane, reach_constant(batch, lane, bank, contents, batch[offsets][lane], bytes),
                        bytes);
        });
    });
    bytes == sizeof(uint64_t) ? builder.write(0, loaded) : write_loaded(builder, {op::resize<uint32_t>(loaded)});
    if (bytes < sizeof(uint32_t) || builder.operand(0).is_fixed()) {
        return;
    }
    const std::array<Word, 2> parts = {builder.raw({.number = source.number}),
                                       builder.raw({.kind = Operand::Kind::uniform, .number = source.uniform})};
    std::vector<Word> targets;
    for (unsigned part = 0; part < bytes / sizeof(uint32_t); ++part) {
        targets.push_back(builder.destination(builder.operand(0), part).value());
    }
    builder.step().shortcut = [=, bank = source.bank, offset = source.value](Batch& batch) {
        if (!batch.is_uniform(parts[0].slot()) || !batch.is_uniform(parts[1].slot())) {
            return false;
        }
        const auto where =
            static_cast<uint32_t>(batch.linear(parts[0].slot())->base + batch.linear(parts[1].slot())->base + offset);
        const std::byte* const memory = reach_constant(batch, 0, bank, contents, where, bytes);
        for (size_t part = 0; part < targets.size(); ++part) {
            batch.set_linear(targets[part].slot(), {load<uint32_t>(memory + part * sizeof(uint32_t))});
        }
        return true;
    };
}

/// With .ZFILL, the source's misalignment is the number of bytes at the end that are zeros.
void define_copy_to_shared(Builder& builder) {
    const uint32_t size = access_bytes(builder);
    const uint32_t counting_bits = builder.has("ZFILL") ? size - 1 : 0;
    LaneAddresses from = lane_addresses_in(builder, Space::global, builder.operand(1));
    const auto present = [=, offset = static_cast<uint32_t>(from.offset)](uint32_t low, uint32_t reads) {
        return reads != 0 ? size - ((low + offset) & counting_bits) : 0;
    };
    const WordTerm source_size = each(present, WordTerm{from.low, &builder}, builder.read(2));
    if (counting_bits != 0) {
        from = split_addresses(builder, each([=](uint64_t address) { return address & ~uint64_t{counting_bits}; },
                                             address_in(builder, Space::global, builder.operand(1))));
    }
    nvidia::add_copy_to_shared(builder, size, lane_addresses_in(builder, Space::shared, builder.operand(0)), from,
                               source_size);
}

/// .D asks for the shared memory of any group in the cluster.
void define_space_test(Builder& builder) {
    if (!builder.operand(1).is_fixed()) {
        lacks("the number of an address's space");
    }
    const WideTerm address = address_in(builder, Space::generic, builder.operand(2));
    if (builder.has("G")) {
        const auto is_global = [](uint64_t where) {
            const Space space = nvidia::memory_rules.space_at(where);
            return space != Space::shared && space != Space::local;
        };
        return builder.write(0, each(is_global, address));
    }
    const auto wanted = builder.choose<Space>({{"D", Space::cluster}, {"L", Space::local}}, Space::shared);
    builder.write(0, nvidia::is_in_space(builder, wanted, address));
}

void define_fence(Builder& builder) {
    builder.add([](Batch&) { Memory::fence(); });
}

void define_cache_control(Builder& builder) {
    if (builder.has("IVALL")) {
        define_fence(builder);
    }
}

/// Every access takes effect at once, so there is nothing to wait for.
void define_wait(Builder& /*builder*/) {}

}  // namespace

Definitions memory_instructions() {
    static constexpr Definition all[] = {{"LD", define_load},
                                         {"LDG", define_load},
                                         {"LDS", define_load},
                                         {"LDL", define_load},
                                         {"ST", define_store},
                                         {"STG", define_store},
                                         {"STS", define_store},
                                         {"STL", define_store},
                                         {"LDC", define_constant_load},
                                         {"LDGSTS", define_copy_to_shared},
                                         {"QSPC", define_space_test},
                                         {"MEMBAR", define_fence},
                                         {"FENCE", define_fence},
                                         {"CCTL", define_cache_control},
                                         {"CCTLL", define_cache_control},
                                         {"DEPBAR", define_wait},
                                         {"LDGDEPBAR", define_wait},
                                         {"ERRBAR", define_wait},
                                         {"CGAERRBAR", define_wait},
                                         {"WARPGROUP", define_wait}};
    return all;
}

}  // namespace assay::model::sm90
