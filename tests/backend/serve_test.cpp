#include <fcntl.h>

#include <random>

#include "backend/pipe/server.hpp"
#include "harness.hpp"
#include "messages.hpp"
#include "support/files.hpp"
#include "support/platform.hpp"

namespace assay::test {
namespace {

/// Takes replies to executes from the front, each without its begin, time and end.
class BaseReplies {
public:
    explicit BaseReplies(std::string bytes) : bytes_(std::move(bytes)), rest_(bytes_) {}

    std::string next() {
        EXPECT_EQ(rest_.take(2), op(1) + op(4));
        rest_.take(8);
        std::string body;
        for (auto opcode = rest_.get<uint8_t>(); opcode != 2; opcode = rest_.get<uint8_t>()) {
            body += opcode == 3 ? "error " : "buffer " + std::to_string(rest_.get<uint32_t>()) + " ";
            body += rest_.take(rest_.get<uint32_t>());
        }
        return body;
    }

    [[nodiscard]] bool is_at_end() const { return rest_.remaining() == 0; }

private:
    std::string bytes_;
    WireReader rest_;
};

auto is_error(const std::string& words) {
    return AllOf(testing::StartsWith("error "), HasSubstr(words), testing::EndsWith(std::string(1, '\0')));
}

class Serve : public OnEachDevice {
protected:
    static BaseReplies replies_to(const std::string& requests) {
        const Outcome outcome = run_assay({"serve", "-d", GetParam()}, requests);
        EXPECT_EQ(outcome.status, 0) << outcome.err;
        return BaseReplies(outcome.out);
    }

    const std::string good_job_ = sized(2, adder) + buffer_data(0, {5}) + want_result(1, 4) + execute(1);
    const std::string good_reply_ = "buffer 1 " + u32(5);
};

TEST_P(Serve, AnswersTheTestbedsOwnClient) {
    const std::string wanted = want_result(9, 4) + want_result(1, 12);
    const std::string data = buffer_data(0, {1, 2}) + buffer_data(1, {10, 20}) + buffer_data(2, {100});
    BaseReplies replies =
        replies_to(op(1) + sized(3, folder.write("k.ptx", adder)) + wanted + data + op(7) + u32(64) + execute(2));
    EXPECT_EQ(replies.next(), "buffer 1 " + u32s({111, 122, 0}) + "buffer 9 " + u32(0));
    EXPECT_TRUE(replies.is_at_end());
}

TEST_P(Serve, KeepsTheLargestSizeAndNothingPastAnExecuteOrABegin) {
    const std::string overwritten = buffer_data(1, {7, 8, 9}) + want_result(1, 4) + buffer_data(1, {1});
    BaseReplies replies = replies_to(sized(2, adder) + buffer_data(0, {5}) + overwritten + execute(1) + execute(1) +
                                     want_result(16, 4) + buffer_data(1, {99}) + op(1) + good_job_);
    EXPECT_EQ(replies.next(), "buffer 1 " + u32s({6, 8, 9}));
    EXPECT_THAT(replies.next(), is_error("no shader"));
    EXPECT_EQ(replies.next(), good_reply_);
}

TEST_P(Serve, AnswersTheNextRequestAfterEachKindOfError) {
    const std::string two_kernels = sized(2, adder + ".entry other() {}");
    const std::pair<std::string, const char*> failures[] = {
        {buffer_data(16, {1, 2}) + want_result(17, 4) + good_job_, "index 16"},
        {want_result(3, 0xffffffff) + good_job_, "limit of 1 GiB"},
        {sized(3, folder.path("absent")) + execute(1), "not a file"},
        {sized(3, "-") + execute(1), "not a file"},
        {sized(2, ".version 8.0\nnonsense") + execute(1), "line 2"},
        {sized(2, "\177ELF and no more") + execute(1), "damaged"},
        {two_kernels + execute(1), "2 kernels"},
        {two_kernels + sized(131, "third") + execute(1), "no kernel named 'third'"},
        {sized(2, adder) + want_result(1, 4) + execute(1), "address"},
        {sized(2, adder) + execute(1025), "1 to 1024 threads"},
        {sized(132, "abc") + good_job_, "request 132"},
        {sized(133, u32(1) + u32(0) + u32(12) + u64(0) + std::string(20, 0)) + good_job_, "buffer 12"},
    };
    std::string requests;
    for (const auto& failure : failures) {
        requests += failure.first + good_job_;
    }
    BaseReplies replies = replies_to(requests);
    for (const auto& failure : failures) {
        EXPECT_THAT(replies.next(), is_error(failure.second));
        EXPECT_EQ(replies.next(), good_reply_);
    }
}

TEST_P(Serve, TakesAKernelNameAndAnArgumentBlock) {
    const std::string pointers = u32(2) + u32(0) + u32(4) + u64(0) + u32(8) + u32(4) + u64(4);
    BaseReplies replies = replies_to(sized(2, ".version 8.0\n.target sm_90a\n.address_size 64\n.entry first() {}\n" +
                                                  adder.substr(adder.find(".entry"))) +
                                     sized(131, "add") + sized(133, pointers + u64(0) + u64(0) + u32(30)) +
                                     buffer_data(4, {5, 7}) + want_result(4, 0) + execute(1));
    EXPECT_EQ(replies.next(), "buffer 4 " + u32s({5, 42}));
}

TEST_P(Serve, RunsAWholeLaunchAsTheDocsSpellIt) {
    const std::string replies = run_assay({"serve", "-d", GetParam()}, run_adder() + compile_adder() + run_adder()).out;
    EXPECT_THAT(replies, testing::StartsWith(sized(130, "") + op(128)));
    EXPECT_THAT(replies, testing::EndsWith(sized(128, f64(0) + u32(112))));
}

INSTANTIATE_TEST_SUITE_P(Devices, Serve, testing::Values("model", "cuda"), [](const auto& run) { return run.param; });

TEST(ServeOnTheModel, StopsAKernelAtTheTimeOutThatTheClientSets) {
    const std::string endless = ".version 8.0\n.target sm_90a\n.address_size 64\n.entry k() { again: bra again; }";
    BaseReplies replies(
        run_assay({"serve", "-d", "model"}, sized(2, endless) + sized(132, f64(0.05)) + execute(1)).out);
    EXPECT_THAT(replies.next(), is_error("after 0.05 s"));
}

TEST(ServeOnTheModel, EndsOnAMessageThatItCannotReadToItsEnd) {
    const std::pair<std::string, const char*> broken[] = {
        {op(1) + op(8), "message 2 (opcode 8): the opcode is unknown"},
        {op(200) + u32(0), "unknown"},
        {op(6) + u32(1), "truncated"},
        {op(4) + u32(0) + u32(1 << 30) + "abc", "truncated"},
        {op(2) + u32(0xffffffff), "over the limit"},
        {op(130) + u32(0x7fffffff), "over the limit"},
    };
    for (const auto& [requests, words] : broken) {
        const Outcome outcome = run_assay({"serve", "-d", "model"}, requests);
        EXPECT_EQ(outcome.status, 2);
        EXPECT_EQ(outcome.out, "");
        EXPECT_THAT(outcome.err, HasSubstr(words));
    }
}

TEST(ServeOnTheModel, RefusesBuffersThatALaunchOnlyClaims) {
    const auto reply_to = [](uint64_t claimed) {
        return run_assay({"serve", "-d", "model"}, compile_adder() + run_adder(claimed)).out;
    };
    EXPECT_THAT(reply_to(1 << 29), HasSubstr("the message has 8"));
    EXPECT_THAT(reply_to(uint64_t{1} << 40), HasSubstr("over the limit"));
    EXPECT_THAT(reply_to(UINT64_MAX), HasSubstr("no machine has"));
}

TEST(ServeOnTheModel, IsStartedByTheOneLineWrapper) {
    const TemporaryFolder folder;
    const std::string path = "PATH=" + built_file("") + ":/usr/bin:/bin";
    const std::string job = sized(2, adder) + buffer_data(0, {5}) + want_result(1, 4) + execute(1);
    BaseReplies replies(run_process({"env", path, source_path("compat/hwtestbed")}, job).output);
    EXPECT_EQ(replies.next(), "buffer 1 " + u32(5));
}

TEST(ServeOnTheModel, SurvivesDamagedRequests) {
    const std::string session = sized(128, u32(1)) + compile_adder() + run_adder() + op(1) + sized(2, adder) +
                                sized(131, "add") + buffer_data(0, {5}) + want_result(1, 4) + op(7) + u32(8) +
                                execute(1) + sized(133, u32(0));
    const std::shared_ptr<Device> model = open_device("model:ptx");
    std::mt19937 random(1);
    size_t refusals = 0;
    constexpr size_t rounds = 1000;
    for (size_t round = 0; round < rounds; ++round) {
        // Whole bytes of a length or a grid would make jobs that are valid and long, so only low bits change.
        std::string damaged = session.substr(0, round % 4 == 0 ? random() % session.size() : session.size());
        for (int change = 0; change < 2 && !damaged.empty(); ++change) {
            damaged[random() % damaged.size()] ^= static_cast<char>(1 << random() % 3);
        }
        Descriptor input = open_shared_memory();
        write_all(input.get(), damaged);
        ::lseek(input.get(), 0, SEEK_SET);
        pipe::Connection client(std::move(input), Descriptor(::open("/dev/null", O_WRONLY)));
        const std::string failure = failure_of([&] { pipe::serve(client, model, Seconds(0.01)); });
        ASSERT_THAT(failure, testing::AnyOf("no error", fails(2, "message "))) << round;
        refusals += failure == "no error" ? 0 : 1;
    }
    EXPECT_THAT(refusals, AllOf(testing::Gt(rounds / 10), testing::Lt(rounds - rounds / 10)));
}

}  // namespace
}  // namespace assay::test
