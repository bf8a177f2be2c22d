// What GLSL and SPIR-V become, with no device.

#include "lang/spirv/controls.hpp"
#include "lang/spirv/reflection.hpp"
#include "lang/spirv/snippet.hpp"
#include "lang/spirv/tools.hpp"
#include "number/columns.hpp"
#include "resources/samples.hpp"

namespace assay::test {
namespace {

std::string assembly_of(const std::string& code, const ShaderOptions& options = {}) {
    return spirv::disassemble(spirv::words_of(spirv::wrap_for_rows(Snippet(code), 64, options).code));
}

TEST(Shader, LanguagesAreToldApart) {
    EXPECT_EQ(infer_isa("in float a;out float d; d = a;"), Isa::glsl);
    EXPECT_EQ(infer_isa("%d = OpFAdd %float %a %b"), Isa::spirv);
    EXPECT_EQ(infer_isa("mov.u32 out, in; // out of range"), Isa::ptx);
    const Snippet snippet("%t = OpIMul %uint %a %uint_3 ; %p = OpULessThan %bool %t %b");
    EXPECT_EQ(column_names(snippet.inputs()) + " -> " + column_names(snippet.outputs()), "a, b -> p");
}

TEST(Shader, IsContractedOrOptimisedOnlyIfAsked) {
    for (const char* code :
         {"in float a, b; out float d; d = a * b + a;", "%t = OpFMul %float %a %b; %d = OpFAdd %float %t %a"}) {
        EXPECT_THAT(assembly_of(code), testing::ContainsRegex("NoContraction(.|\n)*NoContraction"));
        EXPECT_THAT(assembly_of(code, {.may_contract = true}), Not(HasSubstr("NoContraction")));
    }
    const std::string idle = "in uint a; out uint d; uint t = a * 7u; d = a;";
    EXPECT_THAT(assembly_of(idle), HasSubstr("OpIMul"));
    EXPECT_THAT(assembly_of(idle, {.optimizes = true}), Not(HasSubstr("OpIMul")));
}

TEST(Shader, GetsAControlForEachWidthThatItHas) {
    ShaderOptions options;
    spirv::add_controls(options, "round", "zero,16=nearest");
    EXPECT_THAT(
        assembly_of("in float16_t a; out float d; d = a;", options),
        AllOf(HasSubstr("RoundingModeRTZ 32"), HasSubstr("RoundingModeRTE 16"), Not(HasSubstr("RoundingModeRTZ 64"))));
    EXPECT_EQ(spirv::read_options(JsonField(spirv::json_of(options), "")), options);
    EXPECT_THAT(failure_of([&] { spirv::add_controls(options, "denorm", "8=keep"); }), fails(2, "keep or flush"));
    EXPECT_THAT(failure_of([&] { spirv::add_controls(options, "round", "nearest"); }), fails(2, "twice"));
}

TEST(Shader, ErrorsPointAtTheUsersLine) {
    const auto failure = [](const std::string& code) { return failure_of([&] { assembly_of(code); }); };
    EXPECT_THAT(failure("in float a;\nout float d;\n\nd = b;"), fails(2, "line 4", "undeclared"));
    EXPECT_THAT(failure("in float a; out float d;\nfloat f() {\nreturn; }\nd = a;"), fails(2, "line 3"));
    EXPECT_THAT(failure("out float d;\n in vec3 a;"), fails(2, "line 2", "vec3"));
    EXPECT_THAT(failure("#version 450\n\nvoid main() { oops; }"), fails(2, "line 3", "oops"));
    EXPECT_THAT(failure("%t = OpFAdd %float %a %b\n%d = OpFAd %float %t %t"), fails(2, "line 2", "OpFAd"));
    EXPECT_THAT(failure("%t = OpFAdd %float %a %b\n\n%d = OpIAdd %uint %t %t\n"), fails(2, "line 3", "not valid"));
}

TEST(Shader, ParametersAreItsBindingsAndThenItsPushConstants) {
    const spirv::Words words = spirv::compile_glsl(R"(#version 450
        layout(binding = 2) buffer B { uint d[]; };
        layout(push_constant) uniform P { float x; vec4 v; uint list[3]; };
        shared uint tile[10];
        void main() { tile[0] = list[1]; d[0] = tile[1]; })");
    const KernelSignature signature = spirv::reflect(words).kernels.at(0).signature;
    EXPECT_THAT(signature.parameters, ElementsAre(Parameter{0, 8}, Parameter{8, 8}, Parameter{16, 8}, Parameter{24, 4},
                                                  Parameter{40, 16}, Parameter{56, 12}));
    EXPECT_EQ(signature.static_shared_bytes, 40);

    std::mt19937 random(1);
    for (int round = 0; round < 1000; ++round) {
        spirv::Words damaged = words;
        damaged[spirv::header_words + random() % (words.size() - spirv::header_words)] ^= 1 << random() % 32;
        ASSERT_THAT(failure_of([&] { spirv::reflect(damaged); }),
                    testing::AnyOf("no error", fails(2, ""), fails(4, "")));
    }
}

}  // namespace
}  // namespace assay::test
