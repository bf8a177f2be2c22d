#include "resources/samples.hpp"

namespace assay::test {
namespace {

/// Changes the baseline, since the module must stay as it is.
class Gate : public testing::Test {
protected:
    Json& entry(const std::string& name) {
        Json& kernels = baseline["kernels"];
        return *std::find_if(kernels.begin(), kernels.end(),
                             [&](const Json& kernel) { return kernel["name"] == name; });
    }

    std::vector<std::string> command(std::vector<std::string> flags = {}) {
        flags.insert(flags.begin(),
                     {"screen", "--baseline", folder.write("baseline", baseline.dump()), sample_cubin()});
        return flags;
    }

    TemporaryFolder folder;
    Json baseline = Json::parse(read_source("tests/data/resources-v1/baseline.json"));
};

TEST_F(Gate, ListsWhatChangedAndFailsOnlyForTheWorse) {
    EXPECT_THAT(ending_of(command()), fails(0, "0 worse, "));
    entry("walk_list")["registers"] = 200;
    EXPECT_THAT(ending_of(command()), fails(0, "better: walk_list on sm_90", "occupancy 12.5% to 100%"));

    entry("calls")["registers"] = 27;
    entry("calls")["stack_bytes"] = 64;
    const Json report = json_from(command({"--format", "json"}), 1);
    EXPECT_EQ(report["counts"]["better"], 1);
    EXPECT_EQ(report["kernels"][0]["verdict"], "worse");
    EXPECT_EQ(report["kernels"][0]["changes"],
              Json::parse(R"([{"metric": "registers", "from": 27, "to": 28, "worse": true},
                                                              {"metric": "stack_bytes", "from": 64, "to": 48, "worse": false}])"));
    entry("calls")["name"] = "gone";
    EXPECT_THAT(ending_of(command()), fails(0, "added: calls", "removed: gone"));
}

TEST_F(Gate, AnExceptionNeedsAReasonAndCoversOnlyWhatItNames) {
    entry("calls")["registers"] = 27;
    Json& exception =
        baseline["exceptions"][0] = {{"kernel", "^calls$"}, {"reason", "faster so"}, {"metrics", {"registers"}}};
    EXPECT_THAT(ending_of(command()), fails(0, "excused: calls", "(allowed: faster so)"));
    exception["target"] = "sm_80";
    EXPECT_THAT(ending_of(command()), fails(1, "worse: calls", "matches no kernel"));
    exception.erase("target");
    entry("calls")["stack_bytes"] = 0;
    EXPECT_THAT(ending_of(command()), fails(1, "stack_bytes 0 to 48"));

    exception["metrics"] = {"regs"};
    EXPECT_THAT(ending_of(command()), fails(2, "exceptions[0].metrics[0] is none of"));
    exception["reason"] = " ";
    EXPECT_THAT(ending_of(command()), fails(2, "exceptions[0].reason"));
    exception["metric"] = "spills";
    EXPECT_THAT(ending_of(command()), fails(2, "exceptions[0].metric is none of"));
}

TEST_F(Gate, AnUpdateKeepsExceptionsNotesAndLaunches) {
    entry("calls")["registers"] = 27;
    entry("calls")["threads"] = 96;
    baseline["note"] = "mine";
    const Json exceptions = baseline["exceptions"];
    ASSERT_THAT(ending_of(command({"--update"})), fails(0, "worse: calls"));
    baseline = Json::parse(folder.read("baseline"));
    EXPECT_EQ(entry("calls")["registers"], 28);
    EXPECT_EQ(entry("calls")["threads"], 96);
    EXPECT_EQ(baseline["note"], "mine");
    EXPECT_EQ(baseline["exceptions"], exceptions);
    EXPECT_THAT(ending_of(command()), fails(0, "0 worse"));
}

TEST_F(Gate, NamesakesPairByFile) {
    const std::string cubin = read_source("tests/data/capture-v1/calls/module.cubin");
    Json lean = entry("calls");
    Json heavy = lean;
    lean["file"] = "a.cubin";
    lean["registers"] = 20;
    heavy["file"] = "b.cubin";
    heavy["registers"] = 40;
    baseline["kernels"] = {heavy, lean};
    EXPECT_THAT(ending_of({"screen", "--baseline", folder.write("baseline", baseline.dump()), "--kernel", "^calls$",
                           folder.write("a.cubin", cubin), folder.write("b.cubin", cubin)}),
                fails(1, "worse: calls on sm_90, in a.cubin", "better: calls on sm_90, in b.cubin"));
}

TEST_F(Gate, NeverPassesWithNothingCompared) {
    const std::string path = folder.path("new");
    EXPECT_THAT(ending_of({"screen", "--baseline", path, sample_cubin()}), fails(2, "make it with --update"));
    EXPECT_THAT(ending_of({"screen", "--baseline", path, "--update", sample_cubin()}), fails(0, "now has"));
    baseline["kernels"] = Json::array();
    EXPECT_THAT(ending_of(command()), fails(2, "nothing was compared"));
    baseline["version"] = 2;
    EXPECT_THAT(ending_of(command({"--update"})), fails(4, "use a newer one"));
    EXPECT_THAT(ending_of({"screen", "--baseline", folder.write("other", "{}"), "--update", sample_cubin()}),
                fails(2, "format is missing"));
    EXPECT_EQ(folder.read("other"), "{}");
}

}  // namespace
}  // namespace assay::test
