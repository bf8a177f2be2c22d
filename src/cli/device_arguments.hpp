#pragma once

#include "assay/device.hpp"
#include "backend/devices.hpp"
#include "cli/command.hpp"

namespace assay::cli {

/// Whether a name means different devices for different languages.
bool depends_on_language(std::string_view name);

/// Languages that run on the same devices have the same one.
Isa family_of(Isa language);

Option device_option(std::string& device);
Option timeout_option(std::string& timeout);
Seconds parse_timeout(const std::string& text);

}  // namespace assay::cli
