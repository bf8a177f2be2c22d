#include "resources/inspect.hpp"

#include <algorithm>
#include <filesystem>
#include <mutex>
#include <set>
#include <utility>

#include "fixtures/fixture.hpp"
#include "resources/compiler.hpp"
#include "resources/containers.hpp"
#include "resources/modules.hpp"
#include "resources/target.hpp"
#include "resources/triton.hpp"
#include "support/demangle.hpp"
#include "support/fail.hpp"
#include "support/mapped_file.hpp"
#include "support/parallel.hpp"
#include "support/pattern.hpp"
#include "support/text.hpp"
#include "support/text_reader.hpp"

namespace assay::resources {
namespace {

/// Empty for text that is no PTX module.
std::string own_target_of(std::string_view ptx) {
    constexpr std::string_view directive = ".target";
    for (size_t at = 0; (at = ptx.find(directive, at)) != std::string_view::npos; at += directive.size()) {
        const size_t before = at == 0 ? std::string_view::npos : ptx.find_last_not_of(" \t", at - 1);
        if (before == std::string_view::npos || ptx[before] == '\n' ||
            std::isdigit(static_cast<unsigned char>(ptx[before])) != 0) {
            const std::string_view rest = ptx.substr(at + directive.size(), 64);
            const size_t start = std::min(rest.find("sm_"), rest.size());
            return std::string(rest.substr(start, rest.find_first_not_of("sm_0123456789af", start) - start));
        }
    }
    return "";
}

/// Empty for what is no text.
std::string plain_text_of(std::string_view bytes) {
    constexpr size_t largest_bytes = size_t{256} << 20;
    try {
        return bytes.size() > largest_bytes ? "" : text_of(std::string(bytes));
    } catch (const Error&) {
        return "";
    }
}

class Inspector {
public:
    explicit Inspector(const InspectOptions& options) : options_(options), pattern_(options.kernel_pattern) {}

    void add(const std::string& path) {
        if (std::error_code ignored; !std::filesystem::is_directory(path, ignored)) {
            std::vector<Kernel> kernels = read_file(path);
            add_tritons_launch(path, kernels);
            keep(std::move(kernels));
            return;
        }
        for (const std::string& folder : replay::fixtures_in(path)) {
            keep(read_capture(folder));
        }
    }

    Inspection finish() {
        if (result_.kernels.empty() && options_.kernel_pattern.empty() && options_.targets.empty()) {
            bad_input("{} holds no GPU kernel", result_.files.front().path);
        }
        if (result_.kernels.empty()) {
            bad_input("--kernel and --target select no kernel{}{}", targets_seen_.empty() ? "" : "; there is code for ",
                      printable(fmt::format("{}", fmt::join(targets_seen_, ", "))));
        }
        for (const std::string& compiler : compilers_) {
            result_.notes.push_back("PTX was compiled with " + compiler);
        }
        return std::move(result_);
    }

private:
    [[nodiscard]] bool wants_target(const std::string& target) {
        const std::lock_guard lock(mutex_);
        targets_seen_.insert(target);
        const auto is_it = [&](const std::string& wanted) { return is_target(wanted, target); };
        return options_.targets.empty() || std::ranges::any_of(options_.targets, is_it);
    }

    void keep(std::vector<Kernel> kernels) {
        parallel_for(kernels.size(),
                     [&](uint64_t index, unsigned) { kernels[index].name = demangle(kernels[index].symbol); });
        for (Kernel& kernel : kernels) {
            if (wants_target(kernel.target) && (options_.kernel_pattern.empty() || pattern_.matches(kernel.symbol))) {
                kernel.file = result_.files.back().path;
                kernel.launch = options_.launch.or_else(kernel.launch);
                result_.kernels.push_back(std::move(kernel));
            }
        }
    }

    std::vector<Kernel> read_capture(const std::string& folder) {
        const replay::Fixture capture = replay::read_fixture(folder);
        const std::string& module = capture.cubin.empty() ? capture.ptx : capture.cubin;
        if (module.empty()) {
            bad_input("{} is a plain fixture, which holds no module; give the module's file", folder);
        }
        std::vector<Kernel> kernels = read_file(module);
        std::erase_if(kernels, [&](const Kernel& kernel) { return kernel.symbol != capture.kernel; });
        for (Kernel& kernel : kernels) {
            kernel.launch = {capture.shape.group.count(), capture.shape.shared_bytes};
        }
        return kernels;
    }

    std::vector<Kernel> read_file(const std::string& path) {
        const MappedFile file(path);
        result_.files.push_back({file.name(), options_.with_hashes ? file.sha256() : ""});
        return at_place([&]() -> const std::string& { return file.name(); },
                        [&] { return is_binary(file.bytes()) ? read_binary(file) : read_text(file.bytes()); });
    }

    std::vector<Kernel> read_text(std::string_view bytes) {
        if (bytes.starts_with("!<arch>")) {
            bad_input("it is a static library; give its objects, from ar x, or a program linked with it");
        }
        const std::string ptx = plain_text_of(bytes);
        if (own_target_of(ptx).empty()) {
            bad_input(
                "it is no cubin, fatbin, AMD code object, bundle, executable, library or PTX module; compile source "
                "first");
        }
        Sha256 cubins;
        std::vector<Kernel> kernels;
        compile(ptx, cubins, kernels);
        Inspection::File& file = result_.files.back();
        file.source_sha256 = std::exchange(file.sha256, to_hex(cubins.finish()));
        return kernels;
    }

    void compile(const std::string& ptx, Sha256& cubins, std::vector<Kernel>& kernels) {
        const std::string own = own_target_of(ptx);
        targets_seen_.insert(own);
        for (const std::string& target : options_.targets.empty() ? std::vector{own} : options_.targets) {
            if (target.starts_with("sm_")) {
                const std::string& chosen = target == processor_of(own) ? own : target;
                const std::string cubin = compile_ptx(ptx, chosen, compilers_);
                cubins.add(cubin);
                for (Kernel& kernel : cubin_kernels(cubin)) {
                    kernel.target = chosen;
                    kernels.push_back(std::move(kernel));
                }
            }
        }
    }

    std::vector<Kernel> read_binary(const MappedFile& file) {
        const std::vector<Piece> pieces = pieces_of(file.bytes(), [&](std::string_view part) { file.release(part); });
        const auto ptx_modules = std::ranges::count_if(pieces, &Piece::is_ptx);
        const bool has_machine_code = std::ranges::any_of(pieces, &Piece::is_machine_code);
        if (!has_machine_code && ptx_modules == 0 && !pieces.empty()) {
            unsupported("it holds only code for link-time optimisation, whose resources are not final; link it first");
        }
        if (has_machine_code && ptx_modules != 0) {
            result_.notes.push_back(fmt::format("{}: {} of PTX beside the machine code {} left out", file.name(),
                                                counted(ptx_modules, "module"), ptx_modules == 1 ? "is" : "are"));
        }

        std::vector<std::vector<Kernel>> found(pieces.size());
        const auto read = [&](uint64_t index, const auto& body) {
            const auto place = [&] {
                return fmt::format("the module at byte {}", pieces[index].stored.data() - file.bytes().data());
            };
            at_place(place, body);
            file.release(pieces[index].stored);
        };
        if (has_machine_code) {
            parallel_for(pieces.size(), [&](uint64_t index, unsigned) {
                if (const Piece& piece = pieces[index];
                    piece.is_machine_code() && (!piece.entry || wants_target(piece.target()))) {
                    read(index, [&] { found[index] = piece.kernels(); });
                }
            });
        }
        for (size_t index = 0; index < pieces.size() && !has_machine_code; ++index) {
            if (Sha256 unused; pieces[index].is_ptx()) {
                read(index, [&] { compile(pieces[index].entry->text(), unused, found[index]); });
            }
        }

        std::vector<Kernel> kernels;
        for (std::vector<Kernel>& some : found) {
            std::ranges::move(std::exchange(some, {}), std::back_inserter(kernels));
        }
        return kernels;
    }

    const InspectOptions& options_;
    KernelPattern pattern_;
    Inspection result_;
    std::mutex mutex_;
    std::set<std::string> targets_seen_;
    std::set<std::string> compilers_;
};

}  // namespace

Inspection inspect(const std::vector<std::string>& paths, const InspectOptions& options) {
    InspectOptions listed = options;
    listed.targets = comma_list(lower_case(fmt::format("{}", fmt::join(options.targets, ","))));
    Inspector inspector(listed);
    for (const std::string& path : paths) {
        inspector.add(path);
    }
    return inspector.finish();
}

}  // namespace assay::resources
