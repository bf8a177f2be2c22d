#include "model/driver/functions.hpp"

#include <algorithm>
#include <cstdio>
#include <string>

#include "model/driver/printing.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::model::driver {
namespace {

void write_out(std::FILE* file, const std::string& text) {
    std::fwrite(text.data(), 1, text.size(), file);
    std::fflush(file);
}

/// Each thread that fails gets the driver's line on standard error.
void fail_assertion(Batch& batch, const std::vector<Wide>& arguments) {
    std::string lines;
    std::string first_failure;
    batch.for_each_lane([&](size_t lane) {
        const auto text = [&](size_t index) { return text_at(batch, lane, batch[arguments[index]][lane]); };
        const auto line = static_cast<uint32_t>(batch[arguments[2]][lane]);
        const std::string function = batch[arguments[3]][lane] == 0 ? "" : text(3) + ": ";
        lines +=
            fmt::format("{}:{}: {}block: [{}], thread: [{}] Assertion `{}` failed.\n", text(1), line, function,
                        fmt::join(batch.launch().place_of(batch.first_group() + lane / batch.lanes_per_group()), ","),
                        fmt::join(coordinates(lane % batch.lanes_per_group(), batch.launch().group), ","), text(0));
        if (first_failure.empty()) {
            first_failure = fmt::format("{} fails the assertion {} at {}:{}", batch.describe(lane), in_quotes(text(0)),
                                        printable(text(1)), line);
        }
    });
    write_out(stderr, lines);
    fail(Status::assertion_failed, "{}", first_failure);
}

void print_for_each(Batch& batch, const std::vector<Wide>& arguments, Wide result) {
    batch.for_each_lane([&](size_t lane) {
        const Printed printed = print(batch, lane, batch[arguments[0]][lane], batch[arguments[1]][lane]);
        write_out(batch.launch().output, printed.text);
        batch[result][lane] = static_cast<uint32_t>(printed.result);
    });
}

uint64_t allocate_for(Batch& batch, size_t lane, uint64_t bytes) {
    if (static_cast<int64_t>(bytes) < 0) {
        unsupported("{} asks malloc for {} bytes, for which a GPU may give a block that is too small; check the size",
                    batch.describe(lane), static_cast<int64_t>(bytes));
    }
    const uint64_t address = batch.launch().heap->allocate(bytes);
    if (address != 0 && batch.watcher() != nullptr) {
        batch.watcher()->on_allocation(address, bytes);
    }
    return address;
}

void release_for_each(Batch& batch, Wide address) {
    batch.for_each_lane([&](size_t lane) {
        if (batch[address][lane] != 0 && !batch.launch().heap->free(batch[address][lane])) {
            fail(Status::launch_failure, "{} frees address {:#x}, which malloc did not give, or which was freed before",
                 batch.describe(lane), batch[address][lane]);
        }
    });
}

}  // namespace

std::optional<Function> function_named(std::string_view name) {
    const auto* const found = std::ranges::find(all_functions, name, &FunctionName::name);
    return found == std::end(all_functions) ? std::nullopt : std::optional(found->function);
}

WideTerm add_call(StepBuilder& builder, Function function, const std::vector<Wide>& arguments) {
    const WideTerm result = builder.temporary<uint64_t>();
    builder.step().needs_turn = true;
    builder.add([=](Batch& batch) {
        batch.memory().note_change(Space::global);
        batch.for_each_lane([&](size_t lane) {
            batch[result][lane] =
                function == Function::allocate ? allocate_for(batch, lane, batch[arguments[0]][lane]) : 0;
        });
        if (function == Function::assertion_failure) {
            fail_assertion(batch, arguments);
        } else if (function == Function::print) {
            print_for_each(batch, arguments, result);
        } else if (function == Function::release) {
            release_for_each(batch, arguments[0]);
        }
    });
    return result;
}

}  // namespace assay::model::driver
