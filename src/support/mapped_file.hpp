#pragma once

#include "support/files.hpp"

namespace assay {

/// All the bytes of a file, of which only those that are touched take memory. A pipe is read whole.
class MappedFile {
public:
    explicit MappedFile(const std::string& path);
    MappedFile(const MappedFile&) = delete;
    MappedFile& operator=(const MappedFile&) = delete;
    ~MappedFile();

    [[nodiscard]] const std::string& name() const { return file_.name(); }
    [[nodiscard]] std::string_view bytes() const { return bytes_; }

    /// Gives back the memory of a part, which stays readable.
    void release(std::string_view part) const;

    [[nodiscard]] std::string sha256() const;

private:
    InputFile file_;
    std::string piped_;
    void* mapping_ = nullptr;
    std::string_view bytes_;
};

}  // namespace assay
