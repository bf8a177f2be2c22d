#pragma once

#include <memory>
#include <string>
#include <string_view>

struct SHA256state_st;

namespace assay {

class Sha256 {
public:
    Sha256();
    ~Sha256();

    Sha256& add(std::string_view bytes);

    /// The 32 bytes of the digest. Nothing can be added afterwards.
    std::string finish();

private:
    std::unique_ptr<SHA256state_st> state_;
};

std::string to_hex(std::string_view bytes);
std::string sha256_hex(std::string_view bytes);

}  // namespace assay
