#pragma once

#include <mutex>
#include <vector>

#include "model/hazards/races.hpp"

namespace assay::model::hazards {

/// For all the memory that a batch can reach: the records of each line, and its bytes that were never written.
class Histories {
public:
    explicit Histories(Context& context) : context_(context) {}

    void start();

    /// Before a step that reaches memory.
    void begin_step() { step_start_ = context_.launch.shadow.now(); }

    /// Tries the quick way for the part of a touch of many lanes from byte `first`, as far as the end of its page.
    /// Returns the bytes that it has dealt with, or 0.
    size_t take_stretch(const Touch& touch, size_t first);

    /// Checks and records the runs. What plain writes reach counts as written. Returns whether any other run reached
    /// bytes that never were.
    bool take(std::span<const Run> runs, const Touches& touches);

    /// Whether this launch, or a command that may run beside it, has written that line of global memory.
    bool has_recent_write(uint64_t address);

    // Of the line that has the position, which is counted as by `position_of`.
    Bytes blank_in(Space space, uint64_t position);
    void set_blank(Space space, uint64_t position, Bytes changed, Bytes blank);

private:
    struct SharedLine {
        Records writes;
        Records reads;

        // While all its records are of one group's threads, a barrier settles them at once.
        bool is_plain = true;
        uint32_t group = 0;
        Time latest = 0;

        void clear() {
            writes.clear();
            reads.clear();
            is_plain = true;
            latest = 0;
        }
    };

    /// Null for memory that is read-only.
    Page* page_at(uint64_t address);
    void note_write(Page& page);
    [[nodiscard]] bool is_contended(const Page& page) const {
        return page.last_write > step_start_ && page.last_writer != this;
    }
    void take_shared(const Run& run, const Touches& touches);
    bool take_global(std::span<const Run> runs, size_t& index, const Touches& touches);

    Context& context_;
    std::vector<SharedLine> shared_;
    std::vector<Bytes> blank_shared_;
    std::vector<Bytes> blank_local_;

    struct KnownRegion {
        DeviceSpan span;
        std::shared_ptr<Area> area;
    };

    std::array<KnownRegion, 8> regions_;
    size_t next_region_ = 0;
    uint64_t step_start_ = 0;
    bool can_settle_ = false;
};

}  // namespace assay::model::hazards
