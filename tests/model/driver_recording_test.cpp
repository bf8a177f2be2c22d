// Holds tensor maps, bulk copies and printf to what tools/record_driver.py took from a Hopper GPU and its driver.

#include "assay/runtime.hpp"
#include "harness.hpp"
#include "io/json_reader.hpp"
#include "support/bits.hpp"
#include "support/compression.hpp"
#include "support/files.hpp"
#include "support/sha256.hpp"
#include "support/text.hpp"

namespace assay::test {
namespace {

Json driver_recording(const std::string& part) {
    return Json::parse(decompress(read_source("data/driver.recording"), size_t{1} << 26)).at(part);
}

std::string bytes_in(const Json& hex) {
    return JsonField(hex, "the recording").bytes();
}

/// cuda.h numbers the choices, and a number past them stands for a size that is none of them.
uint32_t bytes_of_choice(const Json& number, uint32_t smallest) {
    return number == 0 ? 0 : smallest << (number.get<unsigned>() - 1);
}

TensorMap map_of(const Json& given) {
    const Tensor tensor{.type = given.at("type").get<Tensor::Type>(),
                        .start = {given.at("address").get<uint64_t>()},
                        .sizes = given.at("sizes"),
                        .stride_bytes = given.at("strides"),
                        .steps = given.at("steps"),
                        .interleave_bytes = bytes_of_choice(given.at("interleave"), 16),
                        .swizzle_bytes = bytes_of_choice(given.at("swizzle"), 32),
                        .promotion_bytes = bytes_of_choice(given.at("promotion"), 64),
                        .fills_with_nan = given.at("fill") != 0};
    return given.contains("box") ? make_tiled_map(tensor, given.at("box"))
                                 : make_im2col_map(tensor, {given.at("lower"), given.at("upper"), given.at("channels"),
                                                            given.at("pixels")});
}

TEST(RecordedDriver, MakesTheSameTensorMaps) {
    size_t valid = 0;
    const Json cases = driver_recording("maps");
    for (const Json& recorded : cases) {
        if (recorded.at("map").at("fill") > 1) {
            continue;  // A bool cannot say that.
        }
        try {
            const std::string bytes = to_hex(as_text(map_of(recorded.at("map")).bytes));
            ASSERT_EQ(bytes, recorded.value("bytes", "an error")) << recorded;
            ++valid;
        } catch (const Error& error) {
            ASSERT_EQ(static_cast<int>(error.status()), recorded.at("status")) << error.what() << recorded;
        }
    }
    EXPECT_GT(valid, 2000U);
    EXPECT_GT(cases.size() - valid, 1000U);
}

class RecordedCopies : public OnEachDevice {
protected:
    static constexpr size_t shared_bytes = 1 << 15;
    static constexpr size_t tensor_offset = 1 << 14;

    static std::string counting_pattern(size_t bytes, uint32_t factor) {
        std::string pattern(bytes, 0);
        for (uint32_t index = 0; index < bytes / sizeof(uint32_t); ++index) {
            const uint32_t word = (index + 1) * factor;
            store(&pattern[index * sizeof word], word ^ word >> 16);
        }
        return pattern;
    }

    /// The arguments are a map, two pointers and nine numbers.
    static Launch launch_of(const Json& recorded, const Module& module) {
        constexpr uint32_t map_offset = 48;
        Launch launch{.module = module, .kernel = "k", .group = {1024}};
        launch.arguments.resize(map_offset + sizeof(TensorMap));
        if (recorded.contains("map")) {
            store(&launch.arguments[map_offset], map_of(recorded.at("map")));
            launch.pointers.push_back({map_offset, 0, recorded.at("map").at("address")});
        }
        return launch;
    }

    static void add_numbers(Launch& launch, const Json& recorded) {
        for (const auto& [name, count] : {std::pair("corner", 5), {"offsets", 3}}) {
            std::vector<int32_t> numbers = recorded.value(name, std::vector<int32_t>());
            numbers.resize(count);
            std::ranges::copy(std::as_bytes(std::span(numbers)), std::back_inserter(launch.arguments));
        }
        const auto start = std::bit_cast<std::array<std::byte, 4>>(recorded.value("shared", 0));
        launch.arguments.insert(launch.arguments.end(), start.begin(), start.end());
    }

    /// With the keys that the recording has.
    Json outcome_of(const Json& recorded) {
        std::string global = global_pattern;
        std::string shared = shared_pattern;
        if (recorded.contains("floats")) {
            const Json& floats = recording.at("floats").at(recorded.at("floats").get<std::string>());
            std::ranges::copy(bytes_in(floats[0]), &global[tensor_offset]);
            std::ranges::copy(bytes_in(floats[1]), shared.begin());
        }
        std::string code = recording.at("kernel");
        code.replace(code.find("COPY"), 4, recorded.at("copy").get<std::string>());
        try {
            Launch launch = launch_of(recorded, Module(code));
            launch.add_buffer({std::as_writable_bytes(std::span(global))});
            launch.add_buffer({std::as_writable_bytes(std::span(shared))});
            add_numbers(launch, recorded);
            launch.checks = Checks::none;  // The kernel sleeps where it should wait.
            device->run(launch);
        } catch (const Error& error) {
            return {{"status", error.status()}, {"reason", error.what()}};
        }
        return {{"status", 0},
                {"sha256", sha256_hex(global + shared.substr(0, shared_bytes)).substr(0, 16)},
                {"transactions", bit_field(load<uint64_t>(&shared[shared_bytes]), 21, 20)}};
    }

    const Json recording = driver_recording("copies");
    const std::string global_pattern = counting_pattern(1 << 18, 0x9e3779b1);
    const std::string shared_pattern = counting_pattern(shared_bytes + sizeof(uint64_t), 0x85ebca6b);
};

ASSAY_ON_BOTH_MODELS(RecordedCopies);

TEST_P(RecordedCopies, ChangeBothMemoriesAsOnTheChip) {
    std::vector<Json> cases = recording.at("cases");
    ASSERT_GT(cases.size(), 1500U);
    std::ranges::stable_sort(cases, {}, [](const Json& recorded) { return recorded.at("copy").get<std::string>(); });
    for (size_t index = 0; index < cases.size(); index += is_sanitized ? 23 : 1) {
        const Json found = outcome_of(cases[index]);
        for (const char* key : {"status", "sha256", "transactions"}) {
            ASSERT_EQ(found.value(key, Json()), cases[index].value(key, Json())) << cases[index] << found;
        }
    }
}

class RecordedPrinting : public testing::TestWithParam<std::string> {
    TemporaryFolder folder_;
};

INSTANTIATE_TEST_SUITE_P(Models, RecordedPrinting, testing::Values("model", "model:ptx"));

TEST_P(RecordedPrinting, IsTheChipsOrIsRefused) {
    const Json recording = driver_recording("printing");
    const Module module(recording.at("kernel"));
    std::optional<Runtime> runtime = open_runtime(GetParam());
    std::vector<std::string> refused;
    for (const Json& recorded : recording.at("cases")) {
        const std::string format = recorded.at("format");
        std::string page = format;
        page.resize(1024);
        page += bytes_in(recorded.at("arguments"));
        page.resize(2048);
        page += "some %d text";
        page.resize(4096);
        testing::internal::CaptureStdout();
        const std::string failure = failure_of([&] {
            const DeviceMemory memory = runtime->allocate(page.size());
            runtime->copy(memory, page.data(), page.size());
            runtime->default_stream().launch(runtime->kernel(module, "k"), {}, memory);
            runtime->copy(page.data(), memory, page.size());
        });
        const std::string printed = testing::internal::GetCapturedStdout();
        if (failure != "no error") {
            ASSERT_THAT(failure, fails(4, "prints garbage")) << format;
            refused.push_back(format);
            runtime = open_runtime(GetParam());
            continue;
        }
        EXPECT_EQ(printed, bytes_in(recorded.at("printed"))) << format;
        EXPECT_EQ(load<int32_t>(&page[4000]), recorded.at("result")) << format;
    }
    EXPECT_THAT(refused, AllOf(testing::Contains("%d [%zu] %d"), testing::SizeIs(testing::Lt(50))));
}

}  // namespace
}  // namespace assay::test
