#include "runtime/wire.hpp"

#include <utility>

#include "runtime/launch.hpp"
#include "support/fail.hpp"
#include "support/files.hpp"

namespace assay {
namespace {

Dim3 get_dim3(WireReader& in) {
    return {in.get<uint32_t>(), in.get<uint32_t>(), in.get<uint32_t>()};
}

}  // namespace

WireWriter& WireWriter::put_text(std::string_view text) {
    put<uint64_t>(text.size());
    bytes_.append(text);
    return *this;
}

std::string_view WireReader::take(uint64_t count) {
    if (count > rest_.size()) {
        bad_input("a message ends {} bytes early", count - rest_.size());
    }
    return std::exchange(rest_, rest_.substr(count)).substr(0, count);
}

void encode(WireWriter& out, const DeviceInfo& info) {
    for (const std::string* text :
         {&info.id, &info.name, &info.target, &info.driver, &info.compiler, &info.ptx_version}) {
        out.put_text(*text);
    }
    out.put<uint8_t>(info.is_hardware);
}

DeviceInfo decode_device_info(WireReader& in) {
    DeviceInfo info;
    for (std::string* text : {&info.id, &info.name, &info.target, &info.driver, &info.compiler, &info.ptx_version}) {
        *text = in.get_text();
    }
    info.is_hardware = in.get<uint8_t>() != 0;
    return info;
}

void encode(WireWriter& out, const Compilation& compilation) {
    out.put_text(compilation.machine_code).put<uint32_t>(compilation.notes.size());
    for (const Compilation::Note& note : compilation.notes) {
        out.put<int32_t>(note.line).put_text(note.instruction).put(note.verification).put_text(note.warning);
    }
}

Compilation decode_compilation(WireReader& in) {
    Compilation compilation{std::string(in.get_text())};
    for (auto count = in.get<uint32_t>(); count > 0; --count) {
        compilation.notes.push_back(
            {in.get<int32_t>(), std::string(in.get_text()), in.get<Verification>(), std::string(in.get_text())});
    }
    return compilation;
}

void encode(WireWriter& out, const Error& error) {
    out.put(error.kind()).put_text(error.what()).put<int32_t>(error.module_line());
}

Error decode_error(WireReader& in) {
    return Error{in.get<ErrorKind>(), std::string(in.get_text()), in.get<int32_t>()};
}

void encode(WireWriter& out, const Launch& launch) {
    out.put_text(launch.kernel);
    for (const Dim3 size : {launch.grid, launch.group}) {
        out.put(size.x).put(size.y).put(size.z);
    }
    out.put(launch.shared_bytes).put(launch.timeout.count()).put_text(as_text(launch.arguments));
    out.put<uint32_t>(launch.pointers.size());
    for (const BufferPointer& pointer : launch.pointers) {
        out.put(pointer.argument_offset).put(pointer.buffer).put(pointer.buffer_offset);
    }
    out.put<uint32_t>(launch.buffers.size());
    for (const Buffer& buffer : launch.buffers) {
        out.put<uint64_t>(buffer.bytes.size()).put(buffer.use).put<uint8_t>(buffer.streamed);
    }
}

Launch decode_launch(WireReader& in, Module module, std::span<std::byte> block) {
    Launch launch{.module = std::move(module),
                  .kernel = std::string(in.get_text()),
                  .grid = get_dim3(in),
                  .group = get_dim3(in),
                  .shared_bytes = in.get<uint32_t>(),
                  .timeout = Seconds(in.get<double>())};
    const std::string_view arguments = in.get_text();
    const std::span argument_bytes = std::as_bytes(std::span(arguments));
    launch.arguments.assign(argument_bytes.begin(), argument_bytes.end());
    for (auto count = in.get<uint32_t>(); count > 0; --count) {
        launch.pointers.push_back({in.get<uint32_t>(), in.get<uint32_t>(), in.get<uint64_t>()});
    }
    for (auto count = in.get<uint32_t>(); count > 0; --count) {
        const auto size = in.get<uint64_t>();
        if (size > block.size()) {
            bad_input("buffer {} of a launch claims {} bytes, and {} are left", launch.buffers.size(), size,
                      block.size());
        }
        launch.buffers.push_back({block.first(size), in.get<Buffer::Use>(), in.get<uint8_t>() != 0});
        block = block.subspan(std::min<size_t>(round_up(size, buffer_alignment), block.size()));
    }
    return launch;
}

std::vector<size_t> buffer_starts(const Launch& launch) {
    std::vector<size_t> starts(launch.buffers.size() + 1);
    for (size_t index = 0; index < launch.buffers.size(); ++index) {
        starts[index + 1] = starts[index] + round_up(launch.buffers[index].bytes.size(), buffer_alignment);
    }
    return starts;
}

}  // namespace assay
