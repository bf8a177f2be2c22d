#include "capture/selection.hpp"

#include <fcntl.h>

#include "support/fail.hpp"

namespace assay::capture {

Selection::Selection(Settings settings)
    : settings_(std::move(settings)),
      pattern_(settings_.kernel_pattern),
      log_(::open(settings_.log.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC)) {}

void Selection::log(const Event& event) const {
    write_all(log_.get(), event.line());
}

std::optional<uint64_t> Selection::pick(std::string_view symbol) {
    const uint64_t number = launches_++;
    auto known = matches_.find(symbol);
    if (known == matches_.end()) {
        known = matches_.emplace(symbol, pattern_.matches(std::string(symbol))).first;
    }
    if (!known->second) {
        return std::nullopt;
    }
    const uint64_t place = matched_++;
    return place >= settings_.skip && place - settings_.skip < settings_.limit ? std::optional(number) : std::nullopt;
}

void Selection::list(const CapturedLaunch& launch, bool is_in_graph) const {
    const auto sides = [](Dim3 size) { return fmt::format("{},{},{}", size.x, size.y, size.z); };
    log({Event::Kind::launch,
         {std::to_string(launch.number), sides(launch.shape.grid), sides(launch.shape.group),
          std::to_string(launch.shape.shared_bytes), is_in_graph ? "1" : "0", launch.kernel}});
}

std::unique_ptr<CaptureWriter> Selection::save_inputs(CapturedLaunch launch, const Describe& describe) const {
    std::unique_ptr<CaptureWriter> writer;
    try {
        const std::unique_ptr<ProgramMemory> memory = describe(launch);
        writer = std::make_unique<CaptureWriter>(settings_.folder, launch);
        writer->save_inputs(*memory);
        log({Event::Kind::captured, {writer->folder(), std::to_string(writer->saved_bytes())}});
        return writer;
    } catch (const Error& error) {
        if (error.kind() != ErrorKind::unsupported) {
            bad_input("launch {} was not captured: {}", launch.number, error.what());
        }
        writer = writer ? std::move(writer) : std::make_unique<CaptureWriter>(settings_.folder, launch);
        writer->save_refusal(error.what());
        log({Event::Kind::warning, {fmt::format("{} cannot be replayed: {}", writer->folder(), error.what())}});
        return nullptr;
    }
}

void Selection::save_fault(CaptureWriter& writer, const Error& fault) const {
    writer.save_fault(fault.what());
    log({Event::Kind::warning, {fmt::format("{} has only the inputs: {}", writer.folder(), fault.what())}});
}

}  // namespace assay::capture
