#pragma once

#include <map>
#include <memory>

#include "model/hazards/explanation.hpp"
#include "model/ptx/storage.hpp"

namespace assay::model {

/// Tells the checker for hazards what the kernels of a module mean.
class Explainer {
public:
    Explainer(const Source& source, const ptx::ModuleSyntax& module);

    /// Step i of the program is operation i of the storage's body.
    [[nodiscard]] std::shared_ptr<const hazards::Explanation> explain(const ptx::Function& kernel,
                                                                      const Storage& storage,
                                                                      const Program& program) const;

private:
    /// From the module's .loc and .file.
    struct SourceLines {
        std::map<int, std::pair<uint64_t, uint64_t>> from_line;  // The file's number, and the line in it.
        std::map<uint64_t, std::string> files;
    };

    std::shared_ptr<SourceLines> lines_ = std::make_shared<SourceLines>();
};

}  // namespace assay::model
