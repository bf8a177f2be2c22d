#include <fmt/format.h>

#include "harness.hpp"
#include "isa/ptx/diff_kernel.hpp"
#include "isa/ptx/digest_kernel.hpp"
#include "isa/ptx/form.hpp"
#include "probe/pairing.hpp"

namespace assay::test {
namespace {

/// A statement of the form, on registers that are named for their widths.
std::string statement_of(const ptx::Form& form) {
    using Shape = ptx::OperandRule::Shape;
    std::vector<std::string> operands;
    for (const ptx::OperandRule& rule : form.operands) {
        const std::string name = fmt::format("r{}", info(rule.type).bits);
        if (rule.shape == Shape::vector) {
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
std::string module_of(const ptx::TableRow& row, size_t every) {
    std::string code =
        "{ .reg .pred r1; .reg .b8 r8; .reg .b16 r16; .reg .b32 r32; .reg .b64 r64;\nstart: list: .branchtargets "
        "start;\n";
    const std::vector<ptx::Form> forms = ptx::all_forms(row);
    for (size_t index = 0; index<forms.size(); index += forms.size()> 200 ? every : 1) {
        code += statement_of(forms[index]);
    }
    return ".version 8.7\n.target sm_90a\n.address_size 64\n.entry k()" + code + "}\n";
}

TEST(InstructionTable, EveryFormIsFoundByItsNameAndKnownToTheModel) {
    const std::shared_ptr<Device> model = open_device("model");
    for (const ptx::TableRow& row : ptx::instruction_table()) {
        EXPECT_EQ(failure_of([&] { model->compile(Module(module_of(row, is_sanitized ? 97 : 7))); }), "no error")
            << row.syntax;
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

    std::string log;

private:
    TemporaryFolder folder_;
    std::string ptxas_;
};

TEST_F(WithPtxas, EveryFormOfTheTableIsAccepted) {
    for (const ptx::TableRow& row : ptx::instruction_table()) {
        // One deliberate error stops ptxas once it has checked the rest.
        EXPECT_EQ(errors_of(module_of(row, 1) + ".entry stop() { stop; }"), 1) << row.syntax << "\n"
                                                                               << log.substr(0, 600);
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
