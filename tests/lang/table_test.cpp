#include <fmt/format.h>
#include <regex>

#include "harness.hpp"
#include "jobs/diff/pairing.hpp"
#include "lang/ptx/diff_kernel.hpp"
#include "lang/ptx/digest_kernel.hpp"
#include "lang/ptx/form.hpp"
#include "lang/sass/cubin.hpp"
#include "lang/sass/word.hpp"
#include "support/bits.hpp"
#include "support/text.hpp"

namespace assay::test {
namespace {

/// A statement of the form, on registers that are named for their widths.
std::string statement_of(const ptx::Form& form) {
    using Shape = ptx::OperandRule::Shape;
    std::vector<std::string> operands;
    for (const ptx::OperandRule& rule : form.operands) {
        const std::string name = fmt::format("r{}", info(rule.type).bits);
        if (rule.shape == Shape::box) {
            operands.push_back(fmt::format("[r64, {{{}}}]", fmt::join(std::vector(rule.length, name), ", ")));
        } else if (form.has("b128") && rule.length == 2 &&
                   (form.opcode != "mov" || form.operands[0].length == 4 || operands.empty())) {
            operands.emplace_back("r128");
        } else if (form.opcode == "mbarrier" && form.has("shared::cluster") && rule.may_be_sink) {
            operands.emplace_back("_");
        } else if (rule.constant_only && form.has("tensormap::generic")) {
            operands.emplace_back("128");
        } else if (rule.shape == Shape::vector) {
            operands.push_back(fmt::format("{{{}}}", fmt::join(std::vector(rule.length, name), ", ")));
        } else if (rule.shape != Shape::scalar) {
            operands.emplace_back(rule.shape == Shape::address ? "[r64]" : (form.opcode == "brx" ? "list" : "start"));
        } else if (rule.constant_only) {
            operands.emplace_back(form.opcode == "cp" ? "16" : (rule.type == ValueType::s32 ? "1" : "0"));
        } else if (!rule.optional || form.family() != ptx::Family::video ||
                   !form.which({"add", "min", "max"}).empty()) {
            operands.push_back(rule.may_have_predicate ? name + "|r1" : name);
        }
    }
    return fmt::format("{} {};\n", form.name, fmt::join(operands, ", "));
}

/// With `every` above 1, only some of the forms of long rows.
std::vector<ptx::Form> some_forms(const ptx::TableRow& row, size_t every) {
    constexpr size_t most_in_a_short_row = 200;
    std::vector<ptx::Form> forms = ptx::all_forms(row);
    const size_t step = forms.size() > most_in_a_short_row ? every : 1;
    size_t index = 0;
    std::erase_if(forms, [&](const ptx::Form&) { return index++ % step != 0; });
    return forms;
}

std::string module_of(const std::vector<ptx::Form>& forms) {
    std::string code =
        "{ .reg .pred r1; .reg .b8 r8; .reg .b16 r16; .reg .b32 r32; .reg .b64 r64; .reg .b128 r128;\nstart: list: "
        ".branchtargets "
        "start;\n";
    for (const ptx::Form& form : forms) {
        code += statement_of(form);
    }
    return ".version 8.7\n.target sm_90a\n.address_size 64\n.entry k()" + code + "}\n";
}

/// All but the calls of the driver, which no text can name.
std::vector<const ptx::TableRow*> rows_with_results() {
    std::vector<const ptx::TableRow*> rows;
    for (const auto table : {ptx::instruction_table(), ptx::unprobed_table()}) {
        for (const ptx::TableRow& row : table) {
            rows.insert(rows.end(), row.family == ptx::Family::driver ? 0 : 1, &row);
        }
    }
    return rows;
}

TEST(InstructionTable, EveryFormIsFoundByItsNameAndKnownToTheModel) {
    const std::shared_ptr<Device> model = open_device("model:ptx");
    for (const ptx::TableRow* listed : rows_with_results()) {
        const ptx::TableRow& row = *listed;
        const std::vector<ptx::Form> forms = some_forms(row, is_sanitized ? 97 : 7);
        const std::vector<Compilation::Note> notes = model->compile(Module(module_of(forms))).notes;
        ASSERT_FALSE(forms.empty()) << row.syntax;
        ASSERT_EQ(notes.size(), forms.size()) << row.syntax;
        for (size_t index = 0; index < forms.size(); ++index) {
            const std::vector<ptx::Form> found = ptx::find_forms(forms[index].name);
            EXPECT_EQ(std::ranges::count(found, &row, &ptx::Form::row), 1) << forms[index].name;
            EXPECT_THAT(split(notes[index].instruction, '.'),
                        testing::UnorderedElementsAreArray(split(forms[index].name, '.')));
        }
    }
}

class WithPtxas : public testing::Test {
protected:
    void SetUp() override {
        ptxas_ = find_program("ptxas", {"/usr/local/cuda/bin"}).value_or("");
        if (ptxas_.empty() || errors_of(".version 8.7\n.target sm_90a\n.address_size 64\n.entry k() {}") != 0) {
            GTEST_SKIP() << "there is no ptxas of CUDA 12.8 or later here";
        }
    }

    size_t errors_of(const std::string& code) {
        log = run_process({ptxas_, "-arch=sm_90a", folder_.write("k.ptx", code), "-o", folder_.path("k.cubin")}).output;
        size_t errors = 0;
        for (size_t at = log.find("ptxas"); at != std::string::npos; at = log.find("\nptxas", at + 1)) {
            const std::string line = log.substr(at, log.find('\n', at + 1) - at);
            const bool is_error = line.find("error ") != std::string::npos || line.find("fatal ") != std::string::npos;
            errors += is_error && line.find("aborted") == std::string::npos ? 1 : 0;
        }
        return errors;
    }

    /// The instructions with that opcode in the machine code of the module's kernel.
    size_t count_in_machine_code(const std::string& code, uint64_t operation) {
        EXPECT_EQ(errors_of(code), 0) << log;
        const std::string bytes = folder_.read("k.cubin");
        const sass::Cubin cubin(bytes);
        size_t count = 0;
        for (std::string_view rest = cubin.kernels().at(0).code->bytes; !rest.empty();
             rest.remove_prefix(sass::Word::bytes)) {
            count += load<sass::Word>(rest.data()).get(sass::field::operation) == operation ? 1 : 0;
        }
        return count;
    }

    std::string log;

private:
    TemporaryFolder folder_;
    std::string ptxas_;
};

TEST_F(WithPtxas, EveryFormOfTheTableIsAccepted) {
    for (const ptx::TableRow* listed : rows_with_results()) {
        const ptx::TableRow& row = *listed;
        // One deliberate error stops ptxas once it has checked the rest.
        EXPECT_EQ(errors_of(module_of(ptx::all_forms(row)) + ".entry stop() { stop; }"), 1) << row.syntax << "\n"
                                                                                            << log.substr(0, 600);
    }
}

/// A compiler that knew the sides' inputs to be equal would merge equal sides, and the chip would never be asked.
TEST_F(WithPtxas, CannotSeeThroughWhatHidesASweepsInputs) {
    // The opcodes are those of MUFU, POPC, BREV and DMUL, which the sweep itself does not use.
    const std::pair<const char*, uint64_t> cases[] = {{"ex2.approx.ftz.f32 d, a", 0x108},
                                                      {"not.b32 t, a; popc.b32 d, t", 0x109},
                                                      {"xor.b32 t, a, b; brev.b32 d, t", 0x101},
                                                      {"mul.rn.f64 d, a, a", 0x028}};
    const DeviceInfo device{.target = "sm_90a", .ptx_version = "8.7"};
    for (const auto& [text, operation] : cases) {
        const Snippet snippet(text);
        const Pairing pairing = pair_up(snippet, snippet);
        const Sweep sweep(pairing.inputs, {SweepOptions::Mode::random, 1 << 20});
        const std::string hidden =
            ptx::wrap_for_diff(pairing.a, pairing.b, pairing.outputs, sweep, {}, device).wrapped.code;
        const std::string bare = std::regex_replace(hidden, std::regex(R"(, %_zero(32|64)_\d;)"), ", 0;");
        // One row stands in the loop that scans, and one in the loop that classifies.
        EXPECT_GE(count_in_machine_code(hidden, operation), 4) << text;
        EXPECT_LE(count_in_machine_code(bare, operation), 2) << text;
    }
}

TEST_F(WithPtxas, EveryWrapperIsAccepted) {
    const Snippet snippet(
        ".reg .f16 h; .reg .v2 .f32 v; @p exit; add.f16 e, h, h; cvt.u8.s8 f, b; setp.lt.f64 q, x, x; add.f64 y, x, x; "
        "again: @q bra again; neg.f32 v.y, v.x",
        {.outputs = {{"e", "f", "q", "y", "v.y"}}});
    const DeviceInfo device{.target = "sm_90a", .ptx_version = "8.7"};
    const Pairing pairing = pair_up(snippet, snippet);
    const Sweep sweep(pairing.inputs, {SweepOptions::Mode::random, 100, 0, {{"x", {0, 5}}}, {{"b", {1, 2}}}});
    EXPECT_EQ(errors_of(ptx::wrap_for_rows(snippet, device).code), 0) << log;
    EXPECT_EQ(errors_of(ptx::wrap_for_digest(snippet, sweep, device).wrapped.code), 0) << log;
    EXPECT_EQ(errors_of(ptx::wrap_for_diff(pairing.a, pairing.b, pairing.outputs, sweep, {}, device).wrapped.code), 0)
        << log;
}

}  // namespace
}  // namespace assay::test
