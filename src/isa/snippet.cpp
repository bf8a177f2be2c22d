#include "isa/ptx/snippet.hpp"

#include "isa/amdgpu/snippet.hpp"
#include "isa/sass/snippet.hpp"
#include "isa/sass/word_text.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay {

Isa parse_isa(std::string_view name) {
    if (name == "glsl" || name == "spirv") {
        unsupported("this version does not run {}; write the snippet in PTX", name);
    }
    if (name != "ptx" && name != "sass" && name != "amdgpu") {
        bad_input("there is no language called {}; choose --isa ptx, --isa sass or --isa amdgpu", in_quotes(name));
    }
    return name == "ptx" ? Isa::ptx : (name == "sass" ? Isa::sass : Isa::amdgpu);
}

Isa infer_isa(std::string_view text) {
    if (amdgpu::has_mnemonics(text)) {
        return Isa::amdgpu;
    }
    return sass::has_words(text) ? Isa::sass : Isa::ptx;
}

Snippet::Snippet(std::string_view text, const SnippetOptions& options) {
    if (text.size() > largest_bytes) {
        bad_input("{} is larger than the limit of 1 MiB; make it smaller", options.name);
    }
    Source source{options.name, plain_punctuation(text)};
    const Isa isa = options.isa ? *options.isa : infer_isa(source.text);
    if (isa == Isa::amdgpu) {
        code_ = std::make_shared<const amdgpu::ParsedSnippet>(amdgpu::parse_snippet(std::move(source), options));
    } else if (isa == Isa::sass) {
        code_ = std::make_shared<const sass::ParsedSnippet>(sass::parse_snippet(std::move(source), options));
    } else {
        code_ = std::make_shared<const ptx::ParsedSnippet>(ptx::parse_snippet(std::move(source), options));
    }
}

Isa Snippet::isa() const {
    return code_->isa;
}

const std::string& Snippet::text() const {
    return code_->source.text;
}

const std::vector<Column>& Snippet::inputs() const {
    return code_->inputs;
}

const std::vector<Column>& Snippet::outputs() const {
    return code_->outputs;
}

const ptx::ParsedSnippet& Snippet::parsed() const {
    if (isa() != Isa::ptx) {
        unsupported("{} is not PTX, which this needs", code_->source.name);
    }
    return static_cast<const ptx::ParsedSnippet&>(*code_);
}

}  // namespace assay
