#include "support/files.hpp"

#include <thread>

#include "harness.hpp"
#include "support/cache.hpp"
#include "support/journal.hpp"
#include "support/sha256.hpp"
#include "support/text.hpp"

namespace assay::test {
namespace {

TEST(OutputFile, AppearsWholeOrNotAtAll) {
    const TemporaryFolder folder;
    folder.write("result", "old");
    OutputFile(folder.path("result")).write("abandoned");
    EXPECT_EQ(folder.read("result"), "old");
    write_file(folder.path("result"), "new");
    EXPECT_EQ(folder.read("result"), "new");
    EXPECT_THAT(folder.list(), ElementsAre("result"));
    EXPECT_THAT(failure_of([&] { write_file(folder.path("absent/result"), ""); }), fails(2, "cannot write"));
    EXPECT_THAT(failure_of([] { write_file("/dev/full", "x"); }), fails(2, "No space"));
}

TEST(Cache, GivesOnlyWholeEntriesUnderConcurrentUse) {
    const TemporaryFolder folder;
    const Cache cache = Cache::from_environment();
    const std::string value(100000, 'v');
    std::vector<std::jthread> threads;
    threads.reserve(4);
    for (int index = 0; index < 4; ++index) {
        threads.emplace_back([&] {
            for (int round = 0; round < 30; ++round) {
                cache.store("key", value);
                EXPECT_EQ(cache.find("key"), value);
            }
        });
    }
    threads.clear();
    EXPECT_THAT(folder.list("cache"), ElementsAre("key"));
    folder.write("cache/other", folder.read("cache/key"));
    EXPECT_EQ(cache.find("other"), std::nullopt);
    EXPECT_NE(Cache::key({"ab", "c"}), Cache::key({"a", "bc"}));
}

TEST(Journal, DropsATornLineAndKeepsOtherWork) {
    const TemporaryFolder folder;
    const std::string path = folder.write("journal", "work\none\ntw");
    {
        Journal journal(path, "work", false);
        EXPECT_THAT(journal.entries(), ElementsAre("one"));
        journal.append("two");
        EXPECT_THAT(failure_of([&] { Journal(path, "work", false); }), fails(2, "another process"));
    }
    EXPECT_THAT(failure_of([&] { Journal(path, "other", false); }), fails(2, "--force"));
    EXPECT_EQ(folder.read("journal"), "work\none\ntwo\n");
    EXPECT_THAT(Journal(path, "other", true).entries(), testing::IsEmpty());
}

TEST(Sha256, GivesTheStandardsExample) {
    EXPECT_EQ(sha256_hex("abc"), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

TEST(ShellWord, StaysTextInAShell) {
    for (const std::string text : {"plain", "", "it's $(false) `x` \"y\" \\ ; *\n$HOME"}) {
        EXPECT_EQ(run_process({"sh", "-c", "printf '[%s]' " + shell_word(text)}).output, "[" + text + "]");
    }
}

}  // namespace
}  // namespace assay::test
