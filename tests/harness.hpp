#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <string>
#include <vector>

#include "assay/probe.hpp"
#include "support/process.hpp"

namespace assay::test {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

using Bits = std::vector<uint64_t>;

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
inline constexpr bool is_sanitized = true;
#else
inline constexpr bool is_sanitized = false;
#endif

std::string source_path(const std::string& relative);
std::string read_source(const std::string& relative);

/// A file in the folder of the tests' program.
std::string built_file(const std::string& name);
std::string program_path();

/// Removed with all that is in it. While it lives, the compile cache is in it.
class TemporaryFolder {
public:
    TemporaryFolder();
    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;
    ~TemporaryFolder();

    [[nodiscard]] std::string path(const std::string& name) const { return root_ + "/" + name; }

    /// Returns the path.
    std::string write(const std::string& name, std::string_view contents) const;
    [[nodiscard]] std::string read(const std::string& name) const;
    [[nodiscard]] std::vector<std::string> list(const std::string& name = ".") const;

private:
    std::string root_;
};

/// "exit 2: " and the message of the Error that `body` throws, or "no error".
std::string failure_of(const std::function<void()>& body);

inline auto fails(int exit_code, const std::string& words, const std::string& more_words = "") {
    return AllOf(testing::StartsWith("exit " + std::to_string(exit_code) + ": "), HasSubstr(words),
                 HasSubstr(more_words));
}

/// Null where a GPU is absent. "ptx" or a target of AMD's is that model, "worker" is the model in a worker process,
/// "pipe" the model behind `assay serve`, and "hopper" a real one.
std::shared_ptr<Device> try_device(const std::string& name);

/// Null where there is no real one.
std::shared_ptr<Device> hopper_gpu();

/// Runs each test on every device, and skips those that are absent.
class OnEachDevice : public testing::TestWithParam<std::string> {
protected:
    void SetUp() override;

    TemporaryFolder folder;
    std::shared_ptr<Device> device;
};

#define ASSAY_ON_EACH_AMD_DEVICE(suite)                                                                  \
    INSTANTIATE_TEST_SUITE_P(AmdDevices, suite, testing::Values("gfx1036", "gfx1100", "gfx1201", "hsa"), \
                             [](const auto& run) { return run.param; })

#define ASSAY_ON_EACH_DEVICE(suite)                                                                     \
    INSTANTIATE_TEST_SUITE_P(Devices, suite, testing::Values("model", "ptx", "worker", "pipe", "cuda"), \
                             [](const auto& run) { return run.param; })

#define ASSAY_ON_BOTH_MODELS(suite) \
    INSTANTIATE_TEST_SUITE_P(Models, suite, testing::Values("model", "ptx"), [](const auto& run) { return run.param; })

/// For what only Hopper has.
#define ASSAY_ON_EACH_HOPPER(suite)                                                     \
    INSTANTIATE_TEST_SUITE_P(Hoppers, suite, testing::Values("model", "ptx", "hopper"), \
                             [](const auto& run) { return run.param; })

/// Runs rows, and gives the first output of each.
Bits first_outputs(const Probe& probe, const std::vector<Bits>& rows);

/// The same for one input that counts from 0.
Bits by_thread(const std::shared_ptr<Device>& device, const std::string& code, uint32_t threads,
               ProbeOptions options = {});

/// `value(i)` for each i below `count`.
Bits tabulate(uint64_t count, const std::function<uint64_t(uint64_t)>& value);

struct Outcome {
    int status = 0;
    std::string out;
    std::string err;
};

Outcome run_assay(const std::vector<std::string>& arguments, std::string_view input = {});

/// Polls for up to half a minute.
bool eventually(const std::function<bool()>& holds);

std::vector<pid_t> children_of(pid_t process);
bool is_running(pid_t process);

}  // namespace assay::test
