#pragma once

// tools/prove_sass.cpp writes the evidence for machine code. A line is for one of these:
// - FORM: it ran in probes that agree with the chip.
// - FORM PROBE: the form agrees on every input.
// - KEY PROBE: the code that was compiled from a probe of PTX agrees on all that was recorded.

#include <string>
#include <string_view>
#include <vector>

#include "lang/sass/cubin.hpp"
#include "model/evidence/built_evidence.hpp"
#include "model/evidence/evidence.hpp"

namespace assay::model::sm90 {

/// Changes whenever the code that computes the results of machine code does.
std::string_view fingerprint();

/// The key of the evidence for that very code, with its constants.
std::string key_of_code(const sass::Cubin& cubin);

/// One for each of its forms.
std::vector<Compilation::Note> notes_on(const sass::Cubin::Kernel& kernel);

/// Gives each kernel a note for each of its forms, and the module those of its other functions. If that very code
/// agreed with the chip on every input, there is one note for all of it.
void add_notes(Compilation& compilation, const sass::Cubin& cubin,
               std::string_view evidence = built_evidence.of_machine_code);

}  // namespace assay::model::sm90
