#pragma once

#include <mutex>
#include <vector>

#include "model/hazards/departures.hpp"
#include "model/hazards/marker.hpp"
#include "model/hazards/races.hpp"

namespace assay::model::hazards {

/// For all the memory that a batch can reach: the records of each line, and its bytes that were never written.
class Histories {
public:
    Histories(Context& context, Departures& departures) : context_(context), departures_(departures) {}

    void start();

    /// Before a step that reaches memory.
    void begin_step() { step_start_ = context_.launch.shadow.now(); }

    /// Checks and records the step's touches. What plain writes reach counts as written. Returns whether any other
    /// touch reached bytes that never were.
    bool take(const Touches& touches, Meetings& meetings);

    // While it does that, it takes each part in one of these ways.

    /// For the part of a touch of many lanes from byte `first`, as far as the end of its page. Returns the bytes that
    /// it has dealt with, or 0.
    size_t take_stretch(const Touch& touch, size_t first);

    /// For touches by one lane each, as long as they have few neighbours in their lines. Returns how many of the first
    /// it has dealt with.
    size_t take_loners(std::span<const Touch> touches);

    void take_run(const Run& run, const Touches& touches);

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

    /// The same, with its mutex held until another is asked for or the step ends.
    Page* hold_page_at(uint64_t address);

    bool is_common_read(Access access, uint64_t address, uint32_t words);
    void note_write(Page& page);
    [[nodiscard]] bool is_contended(const Page& page) const {
        return page.last_write > step_start_ && page.last_writer != this;
    }
    SharedLine& settled_line(size_t number, size_t warp, uint32_t lanes, Agent agent);
    void follow_blanks(Access access, Bytes bytes, Bytes& blank);
    void follow_blanks(Access access, Bytes bytes, Page& page, size_t line);
    bool mark_shared(const Touch& touch, uint64_t position);
    bool mark_global(const Touch& touch, const Touch& ahead);
    void take_shared(const Run& run, const Touches& touches);
    void take_global(const Run& run, const Touches& touches);

    Context& context_;
    Departures& departures_;
    Marker marker_{context_};
    std::vector<SharedLine> shared_;
    Marks shared_marks_{0};
    std::vector<Bytes> blank_shared_;
    std::vector<Bytes> blank_local_;

    struct KnownRegion {
        DeviceSpan span;
        std::shared_ptr<Area> area;
    };

    std::array<KnownRegion, 8> regions_;
    size_t next_region_ = 0;
    bool can_settle_ = false;
    bool has_cluster_ = false;

    // Then a write to a word that two groups have read is a race, and no further read of it tells more.
    bool are_groups_unordered_ = false;

    // Of the current step.
    uint64_t step_start_ = 0;
    uint64_t time_of_writes_ = 0;  // By `Shadow::tick`, once there is one.
    std::unique_lock<std::mutex>* page_lock_ = nullptr;
    bool sees_blanks_ = false;
};

}  // namespace assay::model::hazards
