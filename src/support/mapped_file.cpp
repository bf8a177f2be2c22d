#include "support/mapped_file.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include "support/fail.hpp"
#include "support/interrupt.hpp"
#include "support/sha256.hpp"

namespace assay {

MappedFile::MappedFile(const std::string& path) : file_(path) {
    constexpr size_t largest_piped_bytes = size_t{256} << 20;
    const uint64_t size = file_.size().value_or(0);
    if (size == 0) {
        bytes_ = piped_ = file_.read_rest(largest_piped_bytes);
        return;
    }
    mapping_ = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file_.descriptor_.get(), 0);
    if (mapping_ == MAP_FAILED) {
        bad_input("cannot read {}: {}", name(), system_reason());
    }
    bytes_ = {static_cast<const char*>(mapping_), size};
}

MappedFile::~MappedFile() {
    if (mapping_ != nullptr) {
        ::munmap(mapping_, bytes_.size());
    }
}

void MappedFile::release(std::string_view part) const {
    if (mapping_ != nullptr) {
        const size_t offset = part.data() - bytes_.data();
        const size_t into_page = offset % ::getpagesize();
        ::madvise(static_cast<char*>(mapping_) + offset - into_page, into_page + part.size(), MADV_DONTNEED);
    }
}

std::string MappedFile::sha256() const {
    constexpr size_t block_bytes = size_t{16} << 20;
    Sha256 hash;
    for (size_t offset = 0; offset < bytes_.size(); offset += block_bytes) {
        check_interrupt();
        hash.add(bytes_.substr(offset, block_bytes));
        release(bytes_.substr(offset, block_bytes));
    }
    return to_hex(hash.finish());
}

}  // namespace assay
