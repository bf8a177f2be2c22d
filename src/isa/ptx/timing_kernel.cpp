#include "isa/ptx/timing_kernel.hpp"

namespace assay::ptx {
namespace {

/// Keeps each operand in a register of its own width, so that no conversion gets into the chain.
class TimingWriter : public KernelWriter {
public:
    TimingWriter(const Snippet& snippet, const DeviceInfo& device)
        : KernelWriter(device, "timing", {"values", "results"}), snippet_(snippet) {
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
            add(".reg .{0} %_in{1}, %_old{1};", kind_of(snippet.inputs()[index]), index);
        }
        for (size_t index = 0; index < snippet.outputs().size(); ++index) {
            add(".reg .{} %_out{};", kind_of(snippet.outputs()[index]), index);
        }
    }

    void load_inputs() {
        for (size_t index = 0; index < snippet_.inputs().size(); ++index) {
            if (const Column& input = snippet_.inputs()[index]; input.type == ValueType::pred) {
                add("ld.volatile.global.b32 %_word, [%_values + {}];\nsetp.ne.b32 %_in{}, %_word, 0;", 8 * index,
                    index);
            } else {
                add("ld.volatile.global.{} %_in{}, [%_values + {}];", kind_of(input), index, 8 * index);
            }
        }
    }

    void store(const std::vector<Column>& columns, std::string_view stem) {
        for (size_t index = 0; index < columns.size(); ++index) {
            if (columns[index].type == ValueType::pred) {
                add("selp.b32 %_word, 1, 0, %_{}{};\nst.volatile.global.b32 [%_results + {}], %_word;", stem, index,
                    8 * index + 8);
            } else {
                add("st.volatile.global.{} [%_results + {}], %_{}{};", kind_of(columns[index]), 8 * index + 8, stem,
                    index);
            }
        }
    }

    void add_copy(std::span<const Feed> feeds) {
        open_snippet(snippet_);
        for (size_t index = 0; index < snippet_.inputs().size(); ++index) {
            add("mov.{0} {1}, %_in{2};\nmov.{0} %_old{2}, %_in{2};", kind_of(snippet_.inputs()[index]),
                snippet_.inputs()[index].name, index);
        }
        paste_snippet(snippet_);
        for (size_t index = 0; index < snippet_.outputs().size(); ++index) {
            add("mov.{} %_out{}, {};", kind_of(snippet_.outputs()[index]), index, snippet_.outputs()[index].name);
        }
        close_scope();
        for (const Feed& feed : feeds) {
            add("mov.{} %_in{}, %_{}{};", kind_of(snippet_.inputs()[feed.input]), feed.input,
                feed.is_from_output ? "out" : "old", feed.source);
        }
    }

private:
    static std::string kind_of(const Column& column) {
        return column.type == ValueType::pred ? "pred" : fmt::format("b{}", info(column.type).bits);
    }

    const Snippet& snippet_;
};

}  // namespace

WrappedModule wrap_for_timing(const Snippet& snippet, std::span<const Feed> feeds, unsigned copies,
                              const DeviceInfo& device) {
    TimingWriter out(snippet, device);
    out.load_inputs();
    out.add("bar.sync 0;\nmov.u32 %_before, %clock;\n$_again:\n.pragma \"nounroll\";");
    for (unsigned copy = 0; copy < copies; ++copy) {
        out.add_copy(feeds);
    }
    out.add("sub.u32 %_trips, %_trips, 1;\nsetp.ne.u32 %_more, %_trips, 0;\n@%_more bra $_again;");
    out.store(snippet.inputs(), "in");
    out.add("mov.u32 %_after, %clock;\nst.global.v2.b32 [%_results], {{%_before, %_after}};");
    return out.finish();
}

WrappedModule wrap_apart(const Snippet& snippet, unsigned copies, const DeviceInfo& device) {
    TimingWriter out(snippet, device);
    for (unsigned copy = 0; copy < copies; ++copy) {
        out.load_inputs();
        out.add_copy({});
        out.store(snippet.outputs(), "out");
    }
    return out.finish();
}

}  // namespace assay::ptx
