#pragma once

// Several candidates against one function.

#include "report/diff_document.hpp"

namespace assay {

struct MeasuredCandidate {
    std::string name;
    DiffDocument document;  ///< It has an accuracy.
};

std::string candidates_as_text(std::span<const MeasuredCandidate> candidates);
Json candidates_as_json(std::span<const MeasuredCandidate> candidates);

/// A panel for each, on the same axes.
std::string candidates_as_svg(std::span<const MeasuredCandidate> candidates);

}  // namespace assay
