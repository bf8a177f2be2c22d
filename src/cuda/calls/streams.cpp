#include <atomic>
#include <chrono>
#include <memory>
#include <thread>

#include "cuda/calls/export.hpp"
#include "cuda/state/handles.hpp"
#include "cuda/state/stream_capture.hpp"
#include "model/hazards/shadow.hpp"

namespace assay::libcuda {
namespace {

void create_stream(Stream** stream, unsigned flags, int priority) {
    Stream*& result = given(stream);
    result = make_stream(flags, priority);
}

void destroy_stream(const Stream* stream) {
    device();
    throw_any_fault();
    Handles<Stream>::remove(stream);
}

void synchronize_stream(const Stream* handle) {
    const std::shared_ptr<Stream> stream = stream_at(handle);
    require_no_strict_capture();
    stream->synchronize();
}

Code query_stream(const Stream* handle) {
    const std::shared_ptr<Stream> stream = stream_at(handle);
    require_no_strict_capture();
    if (!stream->state->queue_to_await().is_idle()) {
        return Code::not_ready;
    }
    show_kernel_output();
    return Code::success;
}

void get_context_of_stream(const Stream* handle, Context** found) {
    Context* const own = stream_at(handle)->context;
    given(found) = own == nullptr ? &context() : own;
}

void get_contexts_of_stream(const Stream* handle, Context** found, void** green) {
    get_context_of_stream(handle, found);
    offer(green, nullptr);
}

void call_in_order(const Stream* stream, void (*function)(void*), void* data) {
    stream_at(stream)->submit(HostWork{function, data});
}

void add_callback(const Stream* handle, void (*function)(const Stream*, Code, void*), void* data, unsigned flags) {
    const std::shared_ptr<Stream> stream = stream_at(handle);
    require_flags(flags, 0);
    if_capturing(*stream, [](GraphCapture& capture, Frontier&) {
        capture.invalidate(Status::capture_unsupported, "a callback cannot be captured; use cudaLaunchHostFunc");
    });
    stream->submit(OwnWork{[checked = &given(function), handle, data] {
        show_kernel_output();
        checked(handle, Code::success, data);
    }});
}

template <typename Word>
std::atomic_ref<Word> word_at(uint64_t address) {
    require_emulation("a stream's own access to memory");
    if (address % sizeof(Word) != 0 || !device().allocations.at_device(address)) {
        bad_input("address {:#x} is misaligned, or in no allocation", address);
    }
    return std::atomic_ref(*reinterpret_cast<Word*>(model_memory()->reach(address, sizeof(Word))));
}

template <typename Word>
void write_value(const Stream* stream, uint64_t address, Word value) {
    word_at<Word>(address);
    stream_at(stream)->submit(OwnWork{[=] {
        model_shadow()->note_written({address, sizeof(Word)});
        word_at<Word>(address) = value;
    }});
}

/// CUstreamWaitValue_flags
enum class Condition { at_least, equal, any_bit, any_clear_bit };

template <typename Word>
bool is_met(Condition condition, Word found, Word value) {
    switch (condition) {
        case Condition::at_least: return static_cast<std::make_signed_t<Word>>(found - value) >= 0;
        case Condition::equal: return found == value;
        case Condition::any_bit: return (found & value) != 0;
        default: return static_cast<Word>(~(found | value)) != 0;
    }
}

template <typename Word>
void wait_for_value(const Stream* stream, uint64_t address, Word value, unsigned flags) {
    require_flags(flags, static_cast<unsigned>(Condition::any_clear_bit));
    word_at<Word>(address);
    model_shadow()->note_unseen_order();
    stream_at(stream)->submit(OwnWork{[=] {
        while (!is_met<Word>(static_cast<Condition>(flags), word_at<Word>(address), value)) {
            std::this_thread::sleep_for(std::chrono::microseconds(50));
        }
    }});
}

}  // namespace

ASSAY_BOTH(cuStreamCreateWithPriority, cudaStreamCreateWithPriority, create_stream);
ASSAY_BOTH(cuStreamCreate, cudaStreamCreateWithFlags,
           [](Stream** stream, unsigned flags) { create_stream(stream, flags, 0); });
ASSAY_RUNTIME(cudaStreamCreate, [](Stream** stream) { create_stream(stream, 0, 0); });
ASSAY_BOTH(cuStreamDestroy_v2, cudaStreamDestroy, destroy_stream);
ASSAY_DRIVER(cuStreamDestroy, destroy_stream);
ASSAY_BOTH(cuStreamSynchronize, cudaStreamSynchronize, synchronize_stream);
ASSAY_BOTH(cuStreamQuery, cudaStreamQuery, query_stream);
ASSAY_BOTH(cuStreamGetFlags, cudaStreamGetFlags,
           [](const Stream* stream, unsigned* flags) { given(flags) = stream_at(stream)->flags; });
ASSAY_BOTH(cuStreamGetPriority, cudaStreamGetPriority,
           [](const Stream* stream, int* priority) { given(priority) = stream_at(stream)->priority; });
ASSAY_BOTH(cuStreamGetId, cudaStreamGetId,
           [](const Stream* stream, uint64_t* id) { given(id) = stream_at(stream)->id; });
ASSAY_BOTH(cuStreamGetDevice, cudaStreamGetDevice, [](const Stream* stream, int* number) {
    stream_at(stream);
    given(number) = 0;
});
ASSAY_DRIVER(cuStreamGetCtx, get_context_of_stream);
ASSAY_DRIVER(cuStreamGetCtx_v2, get_contexts_of_stream);
ASSAY_BOTH(cuStreamGetAttribute, cudaStreamGetAttribute, [](const Stream* stream, int id, AttributeValue* value) {
    given(value) = stream_at(stream)->attributes[id];
});
ASSAY_BOTH(cuStreamSetAttribute, cudaStreamSetAttribute, [](const Stream* stream, int id, const AttributeValue* value) {
    stream_at(stream)->attributes[id] = given(value);
});
ASSAY_BOTH(cuStreamCopyAttributes, cudaStreamCopyAttributes,
           [](const Stream* to, const Stream* from) { stream_at(to)->attributes = stream_at(from)->attributes; });
ASSAY_BOTH(cuLaunchHostFunc, cudaLaunchHostFunc, call_in_order);
ASSAY_BOTH(cuStreamAddCallback, cudaStreamAddCallback, add_callback);
ASSAY_DRIVER(cuStreamWriteValue32_v2, write_value<uint32_t>);
ASSAY_DRIVER(cuStreamWriteValue64_v2, write_value<uint64_t>);
ASSAY_DRIVER(cuStreamWaitValue32_v2, wait_for_value<uint32_t>);
ASSAY_DRIVER(cuStreamWaitValue64_v2, wait_for_value<uint64_t>);

}  // namespace assay::libcuda
