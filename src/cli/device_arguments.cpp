#include "cli/device_arguments.hpp"

#include <charconv>

#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::cli {

bool depends_on_language(std::string_view name) {
    return name == "model" || has_only_digits(name);
}

Isa family_of(Isa language) {
    return language == Isa::sass ? Isa::ptx : (language == Isa::spirv ? Isa::glsl : language);
}

Option device_option(std::string& device) {
    return {"-d,--device", "DEVICE",
            "cuda[:N], hsa[:N], vulkan[:N], model[:TARGET], exec:COMMAND or ssh://HOST/DEVICE (default: the first GPU, "
            "else the model)",
            &device};
}

Option timeout_option(std::string& timeout) {
    return {"--timeout", "SECONDS", "The longest that one launch may take (default 10)", &timeout};
}

Seconds parse_timeout(const std::string& text) {
    double seconds = 0;
    const auto result = std::from_chars(text.data(), text.data() + text.size(), seconds);
    if (result.ptr != text.data() + text.size() || !(seconds > 0)) {
        bad_input("--timeout takes a number of seconds above 0, not {}", in_quotes(text));
    }
    return Seconds(seconds);
}

}  // namespace assay::cli
