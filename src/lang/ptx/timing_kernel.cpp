#include "lang/ptx/timing_kernel.hpp"

#include <algorithm>

namespace assay::ptx {
namespace {

/// Keeps each operand in a register of its own width, so that no conversion gets into the chain.
class TimingWriter : public KernelWriter {
public:
    TimingWriter(const Snippet& snippet, std::span<const Feed> feeds, unsigned chains, const DeviceInfo& device)
        : KernelWriter(device, "timing", {"values", "results"}), snippet_(snippet), feeds_(feeds) {
        // An offset that depends on the thread keeps the values out of the uniform registers.
        add(R"(.reg .b32 %_thread, %_word, %_trips, %_before, %_after;
               .reg .pred %_more;
               mov.u32 %_thread, %tid.x;
               ld.global.u32 %_trips, [%_values + {}];
               ld.global.u32 %_word, [%_values + {}];
               mad.wide.u32 %_values, %_thread, %_word, %_values;
               mad.wide.u32 %_results, %_thread, {}, %_results;)",
            8 * snippet.inputs().size(), 8 * snippet.inputs().size() + 8, 8 * timing_words(snippet));
        for (size_t index = 0; index < snippet.inputs().size(); ++index) {
            add(".reg .{0} %_in{1}_<{2}>, %_old{1};", kind_of(snippet.inputs()[index]), index, chains);
        }
        for (size_t index = 0; index < snippet.outputs().size(); ++index) {
            add(".reg .{} %_out{};", kind_of(snippet.outputs()[index]), index);
        }
    }

    void load_inputs(unsigned chain) {
        for (size_t index = 0; index < snippet_.inputs().size(); ++index) {
            if (const Column& input = snippet_.inputs()[index]; input.type == ValueType::pred) {
                add("ld.volatile.global.b32 %_word, [%_values + {}];\nsetp.ne.b32 {}, %_word, 0;", 8 * index,
                    input_of(index, chain));
            } else {
                add("ld.volatile.global.{} {}, [%_values + {}];", kind_of(input), input_of(index, chain), 8 * index);
            }
        }
    }

    void store(const Column& column, const std::string& from, size_t place) {
        if (column.type == ValueType::pred) {
            add("selp.b32 %_word, 1, 0, {};\nst.volatile.global.b32 [%_results + {}], %_word;", from, 8 * place + 8);
        } else {
            add("st.volatile.global.{} [%_results + {}], {};", kind_of(column), 8 * place + 8, from);
        }
    }

    void add_copy(unsigned chain) {
        open_snippet(snippet_);
        for (size_t index = 0; index < snippet_.inputs().size(); ++index) {
            const Column& input = snippet_.inputs()[index];
            add("mov.{0} {1}, {2};\nmov.{0} %_old{3}, {2};", kind_of(input), input.name, input_of(index, chain), index);
        }
        paste_snippet(snippet_);
        for (size_t index = 0; index < snippet_.outputs().size(); ++index) {
            add("mov.{} %_out{}, {};", kind_of(snippet_.outputs()[index]), index, snippet_.outputs()[index].name);
        }
        close_scope();
        for (const Feed& feed : feeds_) {
            add("mov.{} {}, %_{}{};", kind_of(snippet_.inputs()[feed.input]), input_of(feed.input, chain),
                feed.is_from_output ? "out" : "old", feed.source);
        }
    }

    [[nodiscard]] std::string input_of(size_t index, unsigned chain) const {
        return fmt::format("%_in{}_{}", index, std::ranges::count(feeds_, index, &Feed::input) != 0 ? chain : 0);
    }

private:
    static std::string kind_of(const Column& column) {
        return column.type == ValueType::pred ? "pred" : fmt::format("b{}", info(column.type).bits);
    }

    const Snippet& snippet_;
    std::span<const Feed> feeds_;
};

}  // namespace

WrappedModule wrap_for_timing(const Snippet& snippet, std::span<const Feed> feeds, unsigned copies, unsigned chains,
                              const DeviceInfo& device) {
    TimingWriter out(snippet, feeds, chains, device);
    for (unsigned chain = 0; chain < chains; ++chain) {
        out.load_inputs(chain);
    }
    out.add("bar.sync 0;\nmov.u32 %_before, %clock;\n$_again:\n.pragma \"nounroll\";");
    for (unsigned copy = 0; copy < copies; ++copy) {
        out.add_copy(copy % chains);
    }
    out.add("sub.u32 %_trips, %_trips, 1;\nsetp.ne.u32 %_more, %_trips, 0;\n@%_more bra $_again;");
    for (unsigned chain = 0; chain < chains; ++chain) {
        for (const Feed& feed : feeds) {
            out.store(snippet.inputs()[feed.input], out.input_of(feed.input, chain), feed.input);
        }
    }
    out.add("mov.u32 %_after, %clock;\nst.global.v2.b32 [%_results], {{%_before, %_after}};");
    return out.finish();
}

WrappedModule wrap_apart(const Snippet& snippet, unsigned copies, const DeviceInfo& device) {
    TimingWriter out(snippet, {}, 1, device);
    for (unsigned copy = 0; copy < copies; ++copy) {
        out.load_inputs(0);
        out.add_copy(0);
        for (size_t index = 0; index < snippet.outputs().size(); ++index) {
            out.store(snippet.outputs()[index], fmt::format("%_out{}", index), index);
        }
    }
    return out.finish();
}

}  // namespace assay::ptx
