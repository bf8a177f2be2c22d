// The conformance suite of the Runtime seam. A fault would end a GPU's runtime in this process, so the Device suite
// covers faults.

#include <array>

#include "backend/devices.hpp"
#include "harness.hpp"
#include "kernels.hpp"
#include "support/bits.hpp"

namespace assay::test {
namespace {

class RuntimeConformance : public OnEachDevice {
protected:
    void SetUp() override {
        OnEachDevice::SetUp();
        if (device) {
            runtime = open_runtime(GetParam());
            module = runtime->load(conformance_module(runtime->info()));
        }
    }

    void scale(DeviceAddress x, DeviceAddress y, uint32_t n) {
        std::array<std::byte, 20> arguments{};
        store(&arguments[0], x);
        store(&arguments[8], y);
        store(&arguments[16], n);
        runtime->launch({*module, "scale", {1}, {32}, 0, arguments});
    }

    std::unique_ptr<Runtime> runtime;
    std::shared_ptr<LoadedModule> module;
};

TEST_P(RuntimeConformance, GivesDistinctAlignedAllocations) {
    std::set<DeviceAddress> addresses;
    for (const size_t bytes : {0, 0, 1, 1000, 5000000}) {
        const DeviceAddress address = runtime->allocate(bytes);
        EXPECT_EQ(address % 256, 0);
        EXPECT_TRUE(addresses.insert(address).second);
    }
    for (const DeviceAddress address : addresses) {
        runtime->free(address);
    }
}

TEST_P(RuntimeConformance, RunsCopiesAndLaunchesInOrder) {
    std::array<uint32_t, 4> words = {1, 2, 3, 4};
    std::array<uint32_t, 2> result{};
    const DeviceAddress memory = runtime->allocate(sizeof words);
    runtime->copy_to_device(memory, std::as_bytes(std::span(words)));
    scale(memory, memory + 8, 2);
    scale(memory, memory + 8, 1);
    runtime->copy_to_host(std::as_writable_bytes(std::span(result)), memory + 8);
    runtime->synchronize();
    runtime->free(memory);
    EXPECT_THAT(result, ElementsAre(9, 10));
}

TEST_P(RuntimeConformance, LetsKernelsReachMappedMemory) {
    std::vector<uint32_t> words = {5, 7};
    const std::span host = std::as_writable_bytes(std::span(words));
    const DeviceAddress address = runtime->map(host, true);
    scale(address, address + 4, 1);
    runtime->synchronize();
    runtime->unmap(host, address);
    EXPECT_THAT(words, ElementsAre(5, 22));
}

INSTANTIATE_TEST_SUITE_P(Runtimes, RuntimeConformance, testing::Values("model", "cuda"),
                         [](const auto& run) { return run.param; });

}  // namespace
}  // namespace assay::test
