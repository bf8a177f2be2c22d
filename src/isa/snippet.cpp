#include "isa/ptx/snippet.hpp"

#include <algorithm>

#include "isa/amdgpu/snippet.hpp"
#include "isa/sass/snippet.hpp"
#include "isa/sass/word_text.hpp"
#include "isa/spirv/snippet.hpp"
#include "isa/spirv/tools.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay {

namespace {

constexpr std::string_view isa_names[] = {"ptx", "sass", "amdgpu", "glsl", "spirv"};

/// SPIR-V's bytes become its assembly.
std::string text_of(std::string_view given, const std::string& name) {
    if (!is_spirv(given)) {
        return plain_punctuation(given);
    }
    return at_place([&]() -> const std::string& { return name; },
                    [&] { return spirv::disassemble(spirv::module_of(std::string(given))); });
}

}  // namespace

Isa parse_isa(std::string_view name) {
    const auto* found = std::ranges::find(isa_names, name);
    if (found == std::end(isa_names)) {
        bad_input("there is no language called {}; choose --isa {}", in_quotes(name), fmt::join(isa_names, ", "));
    }
    return static_cast<Isa>(found - isa_names);
}

std::string_view name(Isa isa) {
    return isa_names[static_cast<size_t>(isa)];
}

Isa infer_isa(std::string_view text) {
    if (const std::optional<Isa> language = is_spirv(text) ? Isa::spirv : spirv::language_of(text)) {
        return *language;
    }
    if (amdgpu::has_mnemonics(text)) {
        return Isa::amdgpu;
    }
    return sass::has_words(text) ? Isa::sass : Isa::ptx;
}

Snippet::Snippet(std::string_view text, const SnippetOptions& options) {
    if (text.size() > largest_bytes) {
        bad_input("{} is larger than the limit of 1 MiB; make it smaller", options.name);
    }
    Source source{options.name, text_of(text, options.name)};
    const Isa isa = options.isa ? *options.isa : infer_isa(source.text);
    if (spirv::is_for_vulkan(isa)) {
        code_ = std::make_shared<const spirv::ParsedSnippet>(spirv::parse_snippet(isa, std::move(source), options));
    } else if (isa == Isa::amdgpu) {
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
