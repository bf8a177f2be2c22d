#pragma once

#include "assay/device.hpp"
#include "assay/snippet.hpp"
#include "cli/command.hpp"

namespace assay::cli {

/// The device that a name means for code in that language.
std::shared_ptr<Device> open_device_for(Isa language, const std::string& name);

/// Whether that name means different devices for different languages.
bool depends_on_language(std::string_view name);

/// Languages that run on the same devices have the same one.
Isa family_of(Isa language);

Option device_option(std::string& device);
Option timeout_option(std::string& timeout);
Seconds parse_timeout(const std::string& text);

}  // namespace assay::cli
