#include "cuda/state/card.hpp"

#include "support/fail.hpp"
#include "support/sha256.hpp"
#include "support/text.hpp"

namespace assay::libcuda::card {
namespace {

// clang-format off
constexpr int attributes[] = {
    /*   0 */ 0, 1024, 1024, 1024, 64, 2147483647, 65535, 65535, 49152, 65536,
    /*  10 */ 32, 2147483647, 65536, 1980000, 512, 1, 132, 0, 0, 1,
    /*  20 */ 0, 131072, 131072, 65536, 16384, 16384, 16384, 32768, 32768, 2048,
    /*  30 */ 512, 1, 1, 0, 6, 0, 2619000, 5120, 52428800, 2048,
    /*  40 */ 3, 1, 32768, 2048, 1, 32768, 32768, 8192, 8192, 32768,
    /*  50 */ 0, 32, 32768, 32768, 2046, 32768, 131072, 65536, 16384, 16384,
    /*  60 */ 16384, 32768, 2048, 32768, 32768, 2048, 32768, 32768, 2046, 268435456,
    /*  70 */ 131072, 65000, 2097120, 32768, 32768, 9, 0, 32768, 1, 1,
    /*  80 */ 1, 233472, 65536, 1, 0, 0, 0, 2, 0, 1,
    /*  90 */ 1, 1, 0, 0, 0, 1, 1, 232448, 0, 1,
    /* 100 */ 0, 0, 1, 1, 0, 0, 32, 1, 32768000, 134217728,
    /* 110 */ 1, 1024, 1, 1, 1, 1, 1, 1, 100, 9,
    /* 120 */ 1, 1, 1, 1, 1, 1, 4, 1, 1, 1,
    /* 130 */ 0, -1, 0, 0, 0, 0, 0, 0, 0, 590352606,
    /* 140 */ 381751518, 1, 1, 0, 1, 1, 0, 0,
};
// clang-format on

}  // namespace

std::string uuid_as_text() {
    const std::string hex = to_hex(uuid);
    return fmt::format("GPU-{}-{}-{}-{}-{}", hex.substr(0, 8), hex.substr(8, 4), hex.substr(12, 4), hex.substr(16, 4),
                       hex.substr(20));
}

int attribute(int number) {
    if (number <= 0 || number >= std::ssize(attributes)) {
        bad_input("a device has no attribute {}", number);
    }
    return attributes[number];
}

bool is_at(std::string_view id) {
    return id.ends_with(bus_id.substr(bus_id.find(':') + 1));
}

bool is_among(std::string_view visible) {
    const std::string_view first = trim(visible.substr(0, visible.find(',')));
    return whole_number(first) == 0U || (first.starts_with("GPU-") && uuid_as_text().starts_with(first));
}

}  // namespace assay::libcuda::card
