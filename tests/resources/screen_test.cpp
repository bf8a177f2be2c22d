#include "resources/samples.hpp"

namespace assay::test {
namespace {

class Screen : public testing::Test {
protected:
    std::string saved() { return folder.write("receipt.json", receipt.dump(1)); }

    /// Through the example's wrapper, with a copy of the receipt that has these changes.
    std::string analyse(const std::map<std::string, Json>& changes, std::vector<std::string> more = {}) {
        Json changed = receipt;
        for (const auto& [pointer, value] : changes) {
            changed[Json::json_pointer(pointer)] = value;
        }
        folder.write("analyzer", read_source("examples/split-kv-analyzer"));
        folder.write("split-kv.rules", read_source("examples/split-kv.rules"));
        const std::string search_path = program_path().substr(0, program_path().rfind('/')) + ":/usr/bin:/bin";
        more.insert(more.begin(), {"env", "PATH=" + search_path, "sh", folder.path("analyzer"),
                                   folder.write("receipt.json", changed.dump())});
        const ProcessResult result = run_process(more);
        return fmt::format("exit {}: {}", result.status, result.output);
    }

    std::string under(const std::string& rules) {
        return ending_of({"screen", "--rules", folder.write("my.rules", rules), saved()});
    }

    std::string hash_of(const std::string& path) { return run_process({"sha256sum", path}).output.substr(0, 64); }

    TemporaryFolder folder;
    Json receipt = Json::parse(read_source("examples/split-kv.receipt.json"));
};

TEST_F(Screen, TheExamplesReceiptPassesWithAllItsFields) {
    const std::string path = folder.path("analysis.json");
    ASSERT_THAT(analyse({}, {path}), fails(0, "16 of 16 rules passed"));
    const Json analysis = Json::parse(folder.read("analysis.json"));
    EXPECT_EQ(analysis["workload"], "d512-fused-split-kv-resource-analysis");
    EXPECT_EQ(analysis["compiled_resources"]["first_pass"]["total_threadgroup_memory_bytes"], 16384);
    EXPECT_EQ(analysis["compiled_resources"]["first_pass"]["threadgroup_memory_limit_utilization_pct"], 50);
    EXPECT_EQ(analysis["scratch"]["total_bytes"], 2105344);
    EXPECT_EQ(analysis["screening"]["passed"], true);
    EXPECT_EQ(analysis["screening"]["promotion_eligible"], false);
    EXPECT_EQ(analysis["input"]["sha256"], hash_of(folder.path("receipt.json")));
    EXPECT_FALSE(analysis.contains("first_pass_pipeline_resources"));

    folder.write("analysis.json", "mine");
    EXPECT_THAT(analyse({}, {path}), fails(2, "exists"));
    EXPECT_EQ(folder.read("analysis.json"), "mine");
    EXPECT_THAT(analyse({}, {path, "--force"}), fails(0, "passed"));
    EXPECT_THAT(ending_of({"screen", path}), fails(2, "a section of the analysis"));
    EXPECT_THAT(analyse({}, {folder.path("receipt.json"), "--force"}), fails(2, "is an input"));
}

TEST_F(Screen, TheExamplesBadVariantsFailWithTheirNumbers) {
    const std::string first_pass = "/first_pass_pipeline_resources/";
    EXPECT_THAT(analyse({{"/geometry/tile_tokens", 8}, {first_pass + "dynamic_threadgroup_memory_bytes", 32768}}),
                fails(1, "failed: two groups fit at once", R"({"value":65536,"at_most":32768})"));
    EXPECT_THAT(analyse({{"/scratch/total_bytes", 2105344 - 4096}}), fails(1, "failed: the scratch total", "15 of 16"));
    EXPECT_THAT(analyse({{first_pass + "max_total_threads_per_threadgroup", 128}}),
                fails(1, "failed: first_pass: the threads"));
    EXPECT_THAT(analyse({{"/reducer_pipeline_resources/static_threadgroup_memory_bytes", 32769}}),
                fails(1, "failed: reducer: the threadgroup memory"));
    EXPECT_THAT(analyse({{"/geometry/kv_heads", 5}}), fails(1, "failed: the query heads"));
    EXPECT_THAT(analyse({{"/native_binary_sha256", std::string(64, 'g')}}), fails(1, "failed: native_binary_sha256"));
    EXPECT_THAT(analyse({{"/more/0/sha256", "abc"}}), fails(1, "failed: more[0].sha256"));
}

TEST_F(Screen, ABadReceiptIsRefusedWithThePlace) {
    const std::string stage = "/reducer_pipeline_resources/";
    for (const Json& value : {Json("256"), Json(256.5), Json(-1), Json(), Json(UINT64_MAX)}) {
        EXPECT_THAT(analyse({{stage + "threads_per_threadgroup", value}}),
                    fails(2, "reducer_pipeline_resources.threads_per_threadgroup must be"));
    }
    EXPECT_THAT(analyse({{stage + "static_threadgroup_memory_bytes", INT64_MAX},
                         {stage + "dynamic_threadgroup_memory_bytes", 1}}),
                fails(2, "overflows"));
    EXPECT_THAT(analyse({{"/device/max_threadgroup_memory_bytes", 0}}),
                fails(2, "device.max_threadgroup_memory_bytes"));
    EXPECT_THAT(analyse({{"/schema_version", 2}}), fails(2, "schema_version"));
    EXPECT_THAT(analyse({{"/geometry/kv_heads", "4"}}), fails(2, "split-kv.rules, line", "arithmetic on a string"));

    const auto ending = [&](const std::string& text) { return ending_of({"screen", folder.write("r.json", text)}); };
    EXPECT_THAT(ending(R"({"a": [1, {"b": 1, "b": 2}]})"), fails(2, "twice, at a[1].b"));
    EXPECT_THAT(ending(R"({"a": {"b": 18446744073709551616}})"), fails(2, "a.b overflows"));
    EXPECT_THAT(ending(R"({"schema_version": 1, "workload": "w"})"), fails(2, "no NAME_pipeline_resources"));
    receipt.erase("metal_source_sha256");
    EXPECT_THAT(ending(receipt.dump()), fails(2, "metal_source_sha256 is missing"));
}

TEST_F(Screen, TheHashIsOfTheFileAsItWasSaved) {
    std::string utf16 = "\xff\xfe";
    for (const char letter : receipt.dump() + "\r\n") {
        utf16 += {letter, '\0'};
    }
    const std::string path = folder.write("r.json", utf16);
    EXPECT_EQ(json_from({"screen", path})["input"]["sha256"], hash_of(path));
}

TEST_F(Screen, RulesAreExact) {
    receipt["large"] = (int64_t{1} << 53) + 1;
    receipt["list"] = {3, 4, 5};
    EXPECT_THAT(under("at_most('odd', large, 1 << 53)"), fails(1, "9007199254740993"));
    EXPECT_THAT(under("equal('odd', large - 1, 1 << 53)"), fails(0, "passed"));
    EXPECT_THAT(
        under("local n = 0\nfor _, x in ipairs(list) do n = n + x end\nat_least('sum', n + #list + list[1], 19)"),
        fails(1, "my.rules, line 3", R"({"value":18,"at_least":19})"));
    EXPECT_THAT(under("holds('power', geometry.partitions & 31 ~= 0)"), fails(1, R"({"geometry.partitions":32})"));
    EXPECT_THAT(
        under("for _, key in ipairs({'window'}) do holds(key, has(geometry, key) and not has(receipt, key)) end"),
        fails(0, "7 of 7"));
    EXPECT_THAT(under("holds('engine', matches(engine, '^gem-.*metal$'))"), fails(0, "passed"));
}

TEST_F(Screen, ARuleNeverPassesByDefault) {
    receipt["nothing"] = nullptr;
    receipt["large"] = int64_t{1} << 62;
    receipt["list"] = {1};
    const std::vector<std::pair<std::string, std::string>> cases = {
        {"\nholds('x', geometry.tile_tokns ~= 8)",
         "line 2: " + folder.path("receipt.json") + ": geometry.tile_tokns is missing"},
        {"holds('x', geometri ~= 8)", "geometri is missing"},
        {"holds('x', nothing ~= 8)", "nothing is null"},
        {"holds('x', list[2] ~= 8)", "list has no item 2"},
        {"holds('x', geometry.window)", "must be a boolean"},
        {"holds('x')", "write holds(NAME, CONDITION)"},
        {"equal('x', geometry.kv_type, 4)", "a string and a number"},
        {"equal('x', geometry, geometry)", "must be a number, string or boolean"},
        {"at_most('x', 'a', 'b')", "must be a number"},
        {"at_most('x', large * 4, 1)", "overflows"},
        {"holds('x', large + large < 1)", "overflows"},
        {"holds('x', large * 4 // 4 == 0)", "overflows"},
        {"at_least('x', 1 / geometry.window, 1)", "divides by zero"},
        {"-- nothing", "states no rule"},
        {"holds('x', true)\nholds(", "my.rules, line 2"},
        {"os.execute('true')", "os is missing"},
        {"while true do end", "endless loop"},
        {"local s = 'x' while true do s = s .. s end", "limit of 256 MiB"},
        {"local function f() return 1 + f() end f()", "my.rules"},
    };
    for (const auto& [rules, words] : cases) {
        EXPECT_THAT(under(rules), fails(2, words)) << rules;
    }
}

TEST_F(Screen, OurReceiptHasTheHashesAndIsWorkedOutAgain) {
    const std::string source = source_path("tests/programs/features.cu");
    receipt = json_from(
        {"inspect", sample_cubin(), "--kernel", "^calls$", "--threads", "128", "--source", source, "--receipt", "-"});
    EXPECT_EQ(receipt["binary_sha256"], hash_of(sample_cubin()));
    EXPECT_EQ(receipt["source_sha256"], hash_of(source));
    EXPECT_EQ(json_from({"screen", saved()})["workload"], "module-resource-analysis");
    EXPECT_THAT(under("for _, k in ipairs(kernels) do at_most(k.name, k.registers, 24) end"),
                fails(1, "failed: calls", R"("value":28)"));

    receipt["kernels"][0]["dynamic_shared_bytes"] = 228 * 1024;
    EXPECT_THAT(ending_of({"screen", saved()}), fails(1, "failed: calls launches on sm_90", "shared_bytes"));
    receipt["kernels"][0]["target"] = "sm_61";
    EXPECT_THAT(ending_of({"screen", saved()}), fails(4, "sm_61"));
    receipt["kernels"] = Json::array();
    EXPECT_THAT(ending_of({"screen", saved()}), fails(2, "kernels is empty"));
}

TEST_F(Screen, AReceiptOfVersion1Opens) {
    EXPECT_THAT(ending_of({"screen", source_path("tests/data/resources-v1/receipt.json")}), fails(0, "rules passed"));
}

}  // namespace
}  // namespace assay::test
