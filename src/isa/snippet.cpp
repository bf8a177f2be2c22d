#include "isa/ptx/snippet.hpp"

#include "isa/sass/snippet.hpp"
#include "isa/sass/word_text.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay {

Isa infer_isa(std::string_view text) {
    return sass::has_words(text) ? Isa::sass : Isa::ptx;
}

Snippet::Snippet(std::string_view text, const SnippetOptions& options) {
    if (text.size() > largest_bytes) {
        bad_input("{} is larger than the limit of 1 MiB; make it smaller", options.name);
    }
    Source source{options.name, plain_punctuation(text)};
    if ((options.isa ? *options.isa : infer_isa(source.text)) == Isa::sass) {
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
