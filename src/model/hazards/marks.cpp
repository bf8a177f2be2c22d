#include "model/hazards/marks.hpp"

namespace assay::model::hazards {

Record Mark::record(uint32_t command, size_t first_byte, size_t bytes) const {
    const bool is_update = access() == Access::update;
    return {.bytes = bytes_from(first_byte, bytes),
            .command = command,
            .step = step(),
            .time = time(),
            .lanes = lanes(),
            .subject = subject(),
            .first_byte = static_cast<uint8_t>(first_byte),
            .strength = is_update ? std::optional(Scope::device) : std::nullopt,
            .is_common = true,
            .is_update = is_update};
}

}  // namespace assay::model::hazards
