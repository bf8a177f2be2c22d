#include "harness.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <thread>
#include <utility>

#include "backend/worker/client.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace assay::test {

// A test program that was copied to a GPU's machine runs in a copy of the source folder.
std::string source_path(const std::string& relative) {
    const std::string path = ASSAY_SOURCE_FOLDER "/" + relative;
    return std::filesystem::exists(path) ? path : relative;
}

std::string read_source(const std::string& relative) {
    return InputFile(source_path(relative)).read_rest(size_t{1} << 30);
}

std::string built_file(const std::string& name) {
    return std::filesystem::read_symlink("/proc/self/exe").replace_filename(name).string();
}

std::string program_path() {
    return built_file("assay");
}

TemporaryFolder::TemporaryFolder() : root_((std::filesystem::temp_directory_path() / "assay-test-XXXXXX").string()) {
    EXPECT_NE(::mkdtemp(root_.data()), nullptr);
    ::setenv("ASSAY_CACHE", path("cache").c_str(), 1);
}

TemporaryFolder::~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(root_, ignored);
    ::setenv("ASSAY_CACHE", "off", 1);
}

std::string TemporaryFolder::write(const std::string& name, std::string_view contents) const {
    std::ofstream(path(name), std::ios::binary) << contents;
    return path(name);
}

std::string TemporaryFolder::read(const std::string& name) const {
    return InputFile(path(name)).read_rest(size_t{1} << 30);
}

std::vector<std::string> TemporaryFolder::list(const std::string& name) const {
    std::vector<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(path(name))) {
        names.push_back(entry.path().filename().string());
    }
    std::ranges::sort(names);
    return names;
}

std::string failure_of(const std::function<void()>& body) {
    try {
        body();
    } catch (const Error& error) {
        return fmt::format("exit {}: {}", static_cast<int>(error.kind()), error.what());
    }
    return "no error";
}

std::shared_ptr<Device> try_device(const std::string& name) {
    if (name == "hopper") {
        return hopper_gpu();
    }
    if (name == "worker") {
        return worker::open_in_worker("model");
    }
    if (name == "pipe") {
        return open_device("exec:" + shell_word(program_path()) + " serve -d model");
    }
    if (name == "ptx" || name.starts_with("gfx")) {
        return open_device("model:" + name);
    }
    try {
        return open_device(name);
    } catch (const Error& error) {
        EXPECT_EQ(error.kind(), ErrorKind::unsupported);
        return nullptr;
    }
}

std::shared_ptr<Device> hopper_gpu() {
    const std::shared_ptr<Device> gpu = try_device("cuda");
    return gpu && gpu->info().target == "sm_90a" && !gpu->info().is_simulated ? gpu : nullptr;
}

void OnEachDevice::SetUp() {
    device = try_device(GetParam());
    if (!device) {
        GTEST_SKIP() << "there is no " << GetParam() << " device here";
    }
}

Bits first_outputs(const Probe& probe, const std::vector<Bits>& rows) {
    Rows inputs = probe.make_inputs(rows.size());
    for (size_t row = 0; row < rows.size(); ++row) {
        for (size_t column = 0; column < inputs.columns().size(); ++column) {
            inputs.set(row, column, rows[row].at(column));
        }
    }
    const Rows outputs = probe.run(inputs);
    return tabulate(rows.size(), [&](uint64_t row) { return outputs.get(row, 0); });
}

Bits by_thread(const std::shared_ptr<Device>& device, const std::string& code, uint32_t threads, ProbeOptions options) {
    std::vector<Bits> rows;
    for (uint64_t thread = 0; thread < threads; ++thread) {
        rows.push_back({thread});
    }
    return first_outputs(Probe(device, Snippet(code, {.outputs = {{"d"}}}), std::move(options)), rows);
}

Bits tabulate(uint64_t count, const std::function<uint64_t(uint64_t)>& value) {
    Bits values;
    for (uint64_t index = 0; index < count; ++index) {
        values.push_back(value(index));
    }
    return values;
}

Outcome run_assay(const std::vector<std::string>& arguments, std::string_view input) {
    const TemporaryFolder folder;
    const Descriptor in(::open(folder.write("in", input).c_str(), O_RDONLY));
    const Descriptor out(::open(folder.write("out", "").c_str(), O_WRONLY));
    const Descriptor err(::open(folder.write("err", "").c_str(), O_WRONLY));
    std::vector<std::string> command = {program_path()};
    command.insert(command.end(), arguments.begin(), arguments.end());
    const int status = Process(command, {{in.get(), 0}, {out.get(), 1}, {err.get(), 2}}).wait();
    return {status, folder.read("out"), folder.read("err")};
}

bool eventually(const std::function<bool()>& holds) {
    for (int attempt = 0; attempt < 3000; ++attempt) {
        if (holds()) {
            return true;
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    return false;
}

namespace {

/// A process's state and parent, or a zero state if it has gone.
std::pair<char, pid_t> status_of(const std::string& process) {
    std::string line;
    std::getline(std::ifstream("/proc/" + process + "/stat"), line);
    const size_t end_of_name = line.rfind(") ");
    if (end_of_name == std::string::npos) {
        return {};
    }
    return {line[end_of_name + 2], std::stoi(line.substr(end_of_name + 4))};
}

}  // namespace

std::vector<pid_t> children_of(pid_t process) {
    std::vector<pid_t> children;
    for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
        const std::string name = entry.path().filename().string();
        if (std::isdigit(name.front()) != 0 && status_of(name).second == process) {
            children.push_back(std::stoi(name));
        }
    }
    return children;
}

bool is_running(pid_t process) {
    const char state = status_of(std::to_string(process)).first;
    return state != 0 && state != 'Z';
}

}  // namespace assay::test
