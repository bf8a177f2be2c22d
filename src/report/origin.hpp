#pragma once

#include <string>

#include "lang/origin.hpp"

namespace assay {

std::string devices_as_table(const DeviceSurvey& survey);
std::string devices_as_json(const DeviceSurvey& survey);

}  // namespace assay
