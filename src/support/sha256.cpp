#include "support/sha256.hpp"

// OpenSSL's newer interface loads its providers and configuration first, which takes longer than a whole answer.
#define OPENSSL_API_COMPAT 10101
#include <openssl/sha.h>

namespace assay {

Sha256::Sha256() : state_(std::make_unique<SHA256_CTX>()) {
    SHA256_Init(state_.get());
}

Sha256::~Sha256() = default;

Sha256& Sha256::add(std::string_view bytes) {
    SHA256_Update(state_.get(), bytes.data(), bytes.size());
    return *this;
}

std::string Sha256::finish() {
    std::string digest(SHA256_DIGEST_LENGTH, '\0');
    SHA256_Final(reinterpret_cast<unsigned char*>(digest.data()), state_.get());
    return digest;
}

std::string to_hex(std::string_view bytes) {
    constexpr std::string_view digits = "0123456789abcdef";
    std::string text;
    for (const char letter : bytes) {
        const auto byte = static_cast<unsigned char>(letter);
        text += digits[byte / 16];
        text += digits[byte % 16];
    }
    return text;
}

std::string sha256_hex(std::string_view bytes) {
    return to_hex(Sha256().add(bytes).finish());
}

}  // namespace assay
