#include <cmath>

#include "fixtures.hpp"

namespace assay::test {
namespace {

std::string floats(const std::vector<float>& values) {
    return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float)};
}

std::string npy(const std::string& type, const std::string& shape, const std::string& data, bool is_fortran = false) {
    const std::string header =
        "{'descr': '" + type + "', 'fortran_order': " + (is_fortran ? "True" : "False") + ", 'shape': " + shape + "}\n";
    return std::string("\x93NUMPY\1\0", 8) + u32(header.size()).substr(0, 2) + header + data;
}

class Compare : public testing::Test {
protected:
    TemporaryFolder folder;
    const std::string a = folder.write("a", floats({1, 2, 0, 8, NAN, 4}));
    const std::string b = folder.write("b", floats({1, 3, -0.0F, 6, NAN, INFINITY}));
};

TEST_F(Compare, IsExactByDefault) {
    expect_outcome(run_assay({"compare", a, a}), 0, "same on 24 bytes");
    expect_outcome(run_assay({"compare", a, b}), 1, "different on 5 of 24 bytes");
    expect_outcome(run_assay({"compare", a, folder.write("short", "1234")}), 1, "sizes are 24 and 4");
}

TEST_F(Compare, MeasuresTypedErrors) {
    const nlohmann::json result =
        json_from({"compare", a, b, "--type", "float32", "--shape", "-1,3", "--unwritten", "nan"})["arrays"][0];
    EXPECT_EQ(result["different"], 4);
    EXPECT_EQ(result["max_abs"], 2.0);
    EXPECT_EQ(result["max_abs_at"]["place"], nlohmann::json({1, 0}));
    EXPECT_EQ(result["max_rel"], 0.5);
    EXPECT_EQ(result["max_ulp"], 1 << 22);
    EXPECT_DOUBLE_EQ(result["rms"], std::sqrt(5.0 / 4));
    EXPECT_EQ(result["non_finite"], nlohmann::json({{"a", 1}, {"b", 2}}));
    EXPECT_EQ(result["never_written"], nlohmann::json({{"a", 1}, {"b", 1}}));
    EXPECT_EQ(result["examples"][1], nlohmann::json({{"place", {0, 2}}, {"a", "00000000"}, {"b", "80000000"}}));

    EXPECT_EQ(json_from({"compare", a, b, "--type", "f32", "--zero", "any", "--ulp", "2^22"})["different"], 1);
    EXPECT_EQ(json_from({"compare", a, b, "--type", "f32", "--offset", "8", "--shape", "3"})["different"], 2);
    const std::string before = folder.write("before", floats({1, 3, 9, 9, 9, 9}));
    EXPECT_EQ(json_from({"compare", a, b, "--type", "f32", "--before", before})["arrays"][0]["never_written"],
              nlohmann::json({{"a", 0}, {"b", 1}}));
}

TEST_F(Compare, CountsAcrossBlocksAndDrawsWhere) {
    std::vector<float> values(size_t{3} << 20, 1);
    std::filesystem::create_directory(folder.path("x"));
    std::filesystem::create_directory(folder.path("y"));
    folder.write("x/<&>", floats(values));
    values.back() = 2;
    folder.write("y/<&>", floats(values));
    folder.write("y/extra", "1234");
    const Outcome outcome = run_assay({"compare", folder.path("x"), folder.path("y"), "--type", "f32", "--shape",
                                       "3072x1024", "--plot", folder.path("p.svg")});
    expect_outcome(outcome, 1, "[3071, 1023]");
    expect_outcome(outcome, 1, "extra: different; only B has it");
    EXPECT_THAT(folder.read("p.svg"), AllOf(HasSubstr("&#60;&#38;&#62;: different on 1 of"),
                                            HasSubstr(R"(<rect x="334" y="571" width="2" height="4")")));
}

TEST_F(Compare, ReadsArraysInAnyByteOrder) {
    const std::string little = folder.write("little.npy", npy("<i2", "(2, 2)", std::string("\1\0\2\0\3\0\4\0", 8)));
    const std::string big = folder.write("big.npy", npy(">i2", "(2, 2)", std::string("\0\1\0\2\xff\xfd\0\4", 8)));
    const nlohmann::json result = json_from({"compare", little, big})["arrays"][0];
    EXPECT_EQ(result["max_abs"], 6);
    EXPECT_EQ(result["examples"][0]["place"], nlohmann::json({1, 0}));

    const std::string zeros(8, 0);
    expect_outcome(run_assay({"compare", little, folder.write("c.npy", npy("<i2", "(4,)", zeros))}), 1,
                   "shapes are (2, 2) and (4)");
    expect_outcome(run_assay({"compare", little, folder.write("c.npy", npy("<f2", "(2, 2)", zeros))}), 2,
                   "A holds s16 and B f16");
    expect_outcome(run_assay({"compare", little, folder.write("c.npy", npy("<i2", "(2, 2)", zeros, true))}), 2,
                   "Fortran");
    expect_outcome(run_assay({"compare", little, folder.write("c.npy", npy("<i2", "(4294967296, 4294967296)", zeros))}),
                   2, "shape");
}

TEST_F(Compare, HoldsRunReportsOfTheSameRows) {
    const auto report = [&](const char* name, const std::string& division, const char* values) {
        run_assay({"run", division + " q, a, b; cvt.rn.f16.f32 s, a", values, "b=33", "-d", "model", "-o",
                   folder.path(name)});
        return folder.path(name);
    };
    for (const char* name : {"exact.json", "exact.npy"}) {
        const Outcome outcome =
            run_assay({"compare", report(name, "div.rn.f32", "a=0,66"), report("full.json", "div.full.f32", "a=0,66")});
        expect_outcome(outcome, 1, "q: different on 1 of 2 f32 elements");
        expect_outcome(outcome, 1, "s: same on 2");
    }
    expect_outcome(run_assay({"compare", folder.path("exact.json"), report("other.json", "div.rn.f32", "a=1,66")}), 2,
                   "different inputs");
}

TEST_F(Compare, RefusesWhatWouldCompareLessThanItSeems) {
    expect_outcome(run_assay({"compare", a, b, "--type", "f32", "--shape", "5"}), 2, "does not fit its 6 elements");
    expect_outcome(run_assay({"compare", a, b, "--type", "f32", "--shape", "2^63,2"}), 2, "does not fit");
    expect_outcome(run_assay({"compare", a, b, "--ulp", "1"}), 2, "--type");
    expect_outcome(run_assay({"compare", a, folder.path("")}), 2, "--only");
    expect_outcome(run_assay({"compare", folder.path(""), folder.path(""), "--only", "c"}), 2, "neither");
    expect_outcome(run_assay({"compare", a, folder.path("absent")}), 2, "cannot read");
}

}  // namespace
}  // namespace assay::test
