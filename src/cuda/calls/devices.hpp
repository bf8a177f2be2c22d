#pragma once

#include <string>
#include <string_view>

namespace assay::libcuda {

/// By CUdevice_attribute. In libassay_cudart there are only those that every Runtime knows.
int device_attribute(int number);
std::string device_name();

/// As much of the text as fits, with a zero after it.
void put_text(char* buffer, size_t bytes, std::string_view text);

}  // namespace assay::libcuda
