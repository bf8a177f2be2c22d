#include "model/hazards/races.hpp"

#include <algorithm>

namespace assay::model::hazards {
namespace {

Deed deed_in(const Record& record, bool is_write, Space space, uint64_t line_address, Bytes bytes) {
    const unsigned byte = first_of(bytes);
    const Deed::Verb verb =
        record.is_update ? Deed::Verb::updates : (is_write ? Deed::Verb::writes : Deed::Verb::reads);
    return {verb, record.step, record.subject, record.lanes_at(byte), space, line_address + byte};
}

uint32_t lowest_but(uint32_t lanes, uint32_t avoided) {
    const uint32_t choices = (lanes & ~avoided) != 0 ? lanes & ~avoided : lanes;
    return choices & (0 - choices);
}

class RaceCheck {
public:
    RaceCheck(Context& context, const Run& run, const Touches& touches, LineHistory history)
        : context_(context), run_(run), touches_(touches), history_(history) {}

    void against(Records& records, bool are_writes) {
        if (are_writes && !own_.strength && std::ranges::any_of(records.all(), &Record::turn)) {
            find_observed_turn();
        }
        bool has_emptied = false;
        for (Record& record : records.all()) {
            if (record.command <= context_.launch.moment.forgotten) {
                record.bytes = 0;
            } else if ((record.bytes & own_.bytes) != 0 && !are_peers(record, own_) &&
                       is_ordered_after(record, are_writes) && stands_in_for(record, are_writes)) {
                record.bytes &= ~own_.bytes;
            }
            has_emptied |= record.bytes == 0;
        }
        if (has_emptied) {
            records.drop_empty();
        }
    }

private:
    /// A strong read or update comes after the strong writes whose outcome its thread saw, and so does all that follows
    /// it.
    void find_observed_turn() {
        for (Records* const records : {history_.writes, history_.reads}) {
            for (const Record& record : records == nullptr ? std::span<Record>() : records->all()) {
                const bool observes = record.is_update || records == history_.reads;
                if (observes && record.turn > observed_turn_ && record.command == own_.command &&
                    context_.launch.code.meanings[record.step].is_heeded && (record.bytes & own_.bytes) != 0 &&
                    unordered_bytes(record) == 0) {
                    observed_turn_ = record.turn;
                }
            }
        }
    }

    [[nodiscard]] bool is_observed(const Record& write) const {
        return write.turn != 0 && write.turn <= observed_turn_ && write.subject.agent == Agent::thread &&
               own_.subject.agent == Agent::thread && write.strength >= scope_between(write);
    }

    /// Whether whatever races with the record races with this access too. Another store of the same bytes does not race
    /// with a store, but it does with a read or an update.
    [[nodiscard]] bool stands_in_for(const Record& record, bool is_write) const {
        const bool is_store = run_.access == Access::write && !own_.strength && record.command == own_.command;
        if (is_store && (!is_write || (record.is_update && observed_turn_ == 0))) {
            return false;
        }
        return (run_.access != Access::read || !is_write) && !own_.is_poll &&
               (!own_.strength || (record.strength && own_.strength <= record.strength));
    }

    /// Tells of a race if it is not.
    bool is_ordered_after(const Record& record, bool is_write) {
        if (record.command != own_.command) {
            return is_after_command(record, is_write);
        }
        if (is_write && run_.access != Access::write && record.subject != own_.subject &&
            !context_.last_contacts.empty()) {
            context_.last_contacts[run_.warp / context_.threads.warps_per_group()] = own_.time;
        }
        const Bytes unordered = unordered_bytes(record);
        if (unordered == 0) {
            require_proxy_fence(record, is_write);
            return true;
        }
        if (is_write && is_observed(record)) {
            return true;
        }
        if (const Bytes racing = unordered & ~harmless_bytes(record, is_write); racing != 0) {
            tell(problem_with(record), record, is_write, racing);
        }
        return false;
    }

    bool is_after_command(const Record& record, bool is_write) {
        LaunchContext& launch = context_.launch;
        if (launch.moment.follows(record.command)) {
            return true;
        }
        const std::lock_guard lock(launch.peers_mutex);
        const bool polls_for_copy = record.lanes == 0 && run_.access == Access::read;
        if (own_.strength && (record.strength || polls_for_copy)) {
            if (is_write && run_.access != Access::write) {
                launch.peers.insert(record.command);
            }
        } else if (!launch.peers.contains(record.command)) {
            if (const Bytes racing = record.bytes & own_.bytes & ~same_bytes(record, is_write); racing != 0) {
                tell(Problem::unordered_commands, record, is_write, racing);
            }
        }
        return false;
    }

    /// Of the bytes that both have.
    [[nodiscard]] Bytes unordered_bytes(const Record& record) const {
        uint32_t known = context_.threads.lanes_known(run_.warp, *strand_, record.subject, record.time) & record.lanes;
        if (known == record.lanes) {
            return 0;
        }
        // All that an acquire does on the chip is to empty a cache, and only a plain load looks there.
        const bool needs_no_acquire =
            own_.strength || (!strand_->has_heard_at_lock && (run_.access != Access::read || !record.may_be_cached));
        if (!context_.is_strict() && needs_no_acquire) {
            for (const Facts& heard : strand_->tidings.heard) {
                known |= Threads::lanes_known(heard, record.subject, record.time) & record.lanes;
            }
        }
        const bool is_threads = record.subject.agent == Agent::thread && record.subject.group == own_.subject.group;
        const Bytes common = record.bytes & own_.bytes;
        if (!context_.is_strict()) {
            const unsigned warps_per_wave = context_.batch().program().lane_multiple / warp_size;
            const bool is_same_wave = context_.launch.code.rules == Explanation::Rules::waves && is_threads &&
                                      record.subject.warp / warps_per_wave == own_.subject.warp / warps_per_wave;
            return known != 0 || (is_same_wave && record.time != own_.time) ? 0 : common;
        }
        return unordered_by_lane(record, known, is_threads && record.subject.warp == own_.subject.warp, common);
    }

    /// A thread follows itself.
    [[nodiscard]] Bytes unordered_by_lane(const Record& record, uint32_t known, bool is_same_warp, Bytes common) const {
        if (known == 0 && !is_same_warp) {
            return common;
        }
        if (is_same_warp && record.lane_bytes != 0 &&
            std::tie(record.lanes, record.first_byte, record.lane_bytes) ==
                std::tie(own_.lanes, own_.first_byte, own_.lane_bytes)) {
            return 0;
        }
        Bytes unordered = 0;
        for (Bytes rest = common; rest != 0;) {
            const unsigned byte = first_of(rest);
            const Bytes alike = rest & bytes_from(0, std::min(record.end_of_lane_at(byte), own_.end_of_lane_at(byte)));
            const uint32_t others = record.lanes_at(byte) & ~known;
            const bool is_own = is_same_warp && (others & (others - 1)) == 0 && others == own_.lanes_at(byte);
            unordered |= others != 0 && !is_own ? alike : 0;
            rest &= ~alike;
        }
        return unordered;
    }

    [[nodiscard]] Scope scope_between(const Record& record) const {
        const uint64_t groups = context_.batch().launch().cluster().count();
        if (record.subject.group == own_.subject.group) {
            return Scope::group;
        }
        return record.subject.group / groups == own_.subject.group / groups ? Scope::cluster : Scope::device;
    }

    /// Of two stores, what they agree on.
    [[nodiscard]] Bytes same_bytes(const Record& record, bool is_write) const {
        if (!is_write || record.is_update || run_.access != Access::write) {
            return 0;
        }
        const Batch& batch = context_.batch();
        const bool is_of_batch =
            record.command == own_.command && record.subject.group - batch.first_group() < batch.groups();
        return history_.is_contended && !is_of_batch ? whole_line : ~changed_by(context_.batch(), run_, touches_);
    }

    Bytes harmless_bytes(const Record& record, bool is_write) {
        const bool is_threads = record.subject.agent == Agent::thread && own_.subject.agent == Agent::thread;
        if (is_threads && own_.is_poll && is_write) {
            learn_of_flag(record);
        }
        const Scope between = scope_between(record);
        if ((is_threads && (own_.is_poll || record.is_poll)) ||
            (own_.strength >= between && record.strength >= between)) {
            return whole_line;
        }
        return same_bytes(record, is_write);
    }

    /// The store released whatever its thread knew. If that is in another batch, its group's past stands for it.
    void learn_of_flag(const Record& record) {
        Threads& threads = context_.threads;
        const Batch& batch = context_.batch();
        Facts facts;
        if (const size_t group = record.subject.group - batch.first_group(); group < batch.groups()) {
            const size_t warp = group * threads.warps_per_group() + record.subject.warp;
            const Strand& writer = threads.strand_of(warp, record.lanes);
            facts = writer.tidings.known;
            facts.add({record.subject.group}, {std::min(writer.of_group, record.time)});
            facts.add(record.subject, times_of(whole_warp, record.time));
        } else {
            facts.add({record.subject.group}, {record.time});
        }
        threads.for_each_strand(run_.warp, own_.lanes, [&](Strand& strand) { strand.tidings.known.add(facts); });
        strand_ = &threads.strand_of(run_.warp, own_.lanes);
    }

    void require_proxy_fence(const Record& record, bool is_write) {
        const Agent agent = own_.subject.agent;
        if (agent == Agent::thread || agent == Agent::copy || run_.access != Access::read || !is_write ||
            record.subject.agent != Agent::thread || scope_between(record) == Scope::device) {
            return;
        }
        const Touch& touch = touches_.all[run_.first_touch];
        const bool is_map = touch.role == Touch::Role::description;
        const Agent of_data = run_.space == Space::shared ? Agent::shared_proxy : Agent::global_proxy;
        const auto is_shown_by = [&](Agent proxy) {
            const Subject fenced{record.subject.group, proxy, record.subject.warp};
            return (Threads::lanes_known(strand_->tidings.known, fenced, record.time) & record.lanes) != 0;
        };
        if (!(is_map ? is_shown_by(Agent::map_proxy) || is_shown_by(proxy_of_map_at(touch.address))
                     : is_shown_by(of_data))) {
            tell(is_map ? Problem::no_map_fence : Problem::no_proxy_fence, record, is_write, record.bytes & own_.bytes);
        }
    }

    [[nodiscard]] Problem problem_with(const Record& record) const {
        if (record.subject.agent != Agent::thread) {
            return Problem::in_flight;
        }
        return own_.strength && record.strength ? Problem::narrow_scope : Problem::race;
    }

    [[nodiscard]] uint32_t lanes_reaching_byte(unsigned byte) const {
        uint32_t lanes = 0;
        for (const Touch& touch :
             std::span(touches_.all).subspan(run_.first_touch, run_.end_touch - run_.first_touch)) {
            lanes |= run_.address + byte - touch.address < touch.bytes ? 1U << touch.lane % warp_size : 0;
        }
        return run_.end_touch - run_.first_touch > 1 ? lanes : own_.lanes;
    }

    void tell(Problem problem, const Record& record, bool is_write, Bytes bytes) const {
        Deed earlier = deed_in(record, is_write, run_.space, run_.address, bytes);
        Deed later = deed_in(own_, run_.access != Access::read, run_.space, run_.address, bytes);
        earlier.other_command = record.command == own_.command ? 0 : record.command;
        later.lanes = own_.lane_bytes == 0 ? lanes_reaching_byte(first_of(bytes)) : later.lanes;
        // Where each lane reached all the bytes, any one will do. Two different ones tell more.
        if (record.is_common) {
            earlier.lanes = lowest_but(earlier.lanes, earlier.subject == later.subject ? later.lanes : 0);
        }
        later.lanes = lowest_but(later.lanes, earlier.subject == later.subject ? earlier.lanes : 0);
        context_.launch.findings.add(problem, earlier, later);
    }

    Context& context_;
    const Run& run_;
    const Touches& touches_;
    LineHistory history_;
    const Record& own_ = run_.record;
    uint32_t observed_turn_ = 0;

    // Learning may split it.
    const Strand* strand_ = &context_.threads.strand_of(run_.warp, own_.lanes);
};

/// A read is only compared with the last, which mostly is of an earlier command or of the same warp.
void add_read(const Context& context, const Record& read, Records& reads, size_t limit) {
    if (const std::span<Record> all = reads.all(); !all.empty()) {
        Record& last = all.back();
        const bool is_same_reader = last.command == read.command && last.subject == read.subject &&
                                    last.lanes == read.lanes && last.strength == read.strength &&
                                    last.is_poll == read.is_poll && last.first_byte == read.first_byte &&
                                    last.lane_bytes == read.lane_bytes;
        const bool is_over = is_same_reader || (last.command <= context.launch.moment.past.all_up_to && !read.strength);
        if (last.command <= context.launch.moment.forgotten || (is_over && (last.bytes & ~read.bytes) == 0)) {
            last = read;
            return;
        }
    }
    reads.add(read, limit);
}

}  // namespace

bool may_be_cached(uint32_t command, uint32_t group, LineHistory history) {
    const auto is_others_load = [&](const Record& read) {
        return read.command == command && read.subject.group != group && !read.strength;
    };
    const auto has_it = [&](const Record& earlier) { return earlier.may_be_cached && earlier.command == command; };
    return (history.reads != nullptr && std::ranges::any_of(history.reads->all(), is_others_load)) ||
           (history.writes != nullptr && std::ranges::any_of(history.writes->all(), has_it));
}

void check_for_races(Context& context, const Run& run, const Touches& touches, LineHistory history) {
    const Limits limits = limits_of(run.space);
    const bool has_writes = history.writes != nullptr && !history.writes->all().empty();
    Record own = run.record;
    if (own.strength && !run.is_of_barrier && !context.meaning().is_guess) {
        own.turn = history.turns() + (run.access == Access::read ? 0 : 1);
    }
    if (run.access == Access::read) {
        if (has_writes) {
            RaceCheck(context, run, touches, history).against(*history.writes, true);
        }
        return add_read(context, own, *history.reads, limits.reads);
    }
    own.may_be_cached = run.space == Space::global && may_be_cached(own.command, own.subject.group, history);
    if (has_writes) {
        RaceCheck(context, run, touches, history).against(*history.writes, true);
    }
    if (history.reads != nullptr && !history.reads->all().empty()) {
        RaceCheck(context, run, touches, history).against(*history.reads, false);
    }
    history.add_write(own, limits);
}

void check_transfer_line(const Timeline::Moment& moment, Findings& findings, Access access, uint64_t address,
                         Bytes bytes, LineHistory history) {
    const bool writes = access == Access::write;
    const Record own{.bytes = bytes, .command = moment.number};
    const auto check = [&](Records& records, bool are_writes) {
        for (Record& record : records.all()) {
            const Bytes common = record.bytes & bytes;
            if (common == 0) {
                continue;
            }
            if (record.command == own.command || moment.follows(record.command)) {
                record.bytes &= writes || !are_writes ? ~bytes : whole_line;
            } else if ((writes || are_writes) && (!record.strength || record.is_update)) {
                Deed earlier = deed_in(record, are_writes, Space::global, address, common);
                earlier.other_command = record.command;
                findings.add(Problem::unordered_commands, earlier,
                             deed_in(own, writes, Space::global, address, common));
            }
        }
        records.drop_empty();
    };
    for (Records* const records : {history.writes, history.reads}) {
        if (records != nullptr) {
            check(*records, records == history.writes);
        }
    }
    (writes ? history.writes : history.reads)->add(own, writes ? global_limits.writes : global_limits.reads);
}

}  // namespace assay::model::hazards
