#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <latch>
#include <set>

#include "harness.hpp"
#include "support/thread_pool.hpp"

namespace assay::test {
namespace {

/// The system's numbers for the caller and two helpers, which must all be at work at once.
std::set<pid_t> threads_at_work() {
    std::latch all_here(3);
    std::array<pid_t, 3> threads{};
    run_with_helpers(2, [&](unsigned index) {
        threads.at(index) = ::gettid();
        all_here.arrive_and_wait();
    });
    return {threads.begin(), threads.end()};
}

TEST(ThreadPool, UsesItsThreadsAgain) {
    constexpr size_t calls = 500;
    std::set<pid_t> seen;
    for (size_t call = 0; call < calls; ++call) {
        seen.merge(threads_at_work());
    }
    EXPECT_LT(seen.size(), calls / 4);
}

TEST(ThreadPool, HasHelpersInAForkedProcess) {
    ASSERT_EQ(threads_at_work().size(), 3U);
    const pid_t child = ::fork();
    if (child == 0) {
        ::alarm(30);
        ::_exit(static_cast<int>(threads_at_work().size()));
    }
    int status = 0;
    ::waitpid(child, &status, 0);
    EXPECT_TRUE(WIFEXITED(status) && WEXITSTATUS(status) == 3) << status;
}

}  // namespace

}  // namespace assay::test
