#pragma once

// Each of CUDA's calls is a plain function that throws an Error. A macro below exports it as the variable assay_NAME,
// where cuda/libraries/front.cpp finds it. A body may return a Code, such as not_ready, that is no error to note. It
// may leave out parameters at the end that mean nothing with one device.

#include <type_traits>

#include "cuda/state/caller.hpp"

namespace assay::libcuda {

template <typename Function>
struct Export {
    Function* usual;
    Function* per_thread;  ///< For the names that end in _ptsz or _ptds.
};

template <const Caller& call, auto body>
struct Entry;

template <const Caller& call, typename Outcome, typename... Arguments, Outcome (*body)(Arguments...)>
struct Entry<call, body> {
    template <bool has_own_default_stream>
    static int run(Arguments... arguments) {
        auto bound = [&] {
            if constexpr (std::is_void_v<Outcome>) {
                body(arguments...);
                return Code::success;
            } else {
                return body(arguments...);
            }
        };
        return run_call({call.name, call.library, has_own_default_stream}, call_closure<decltype(bound)>, &bound);
    }

    template <typename Closure>
    static Code call_closure(void* closure) {
        return (*static_cast<Closure*>(closure))();
    }

    static constexpr Export<int(Arguments...)> exported{run<false>, run<true>};
};

}  // namespace assay::libcuda

// NOLINTBEGIN(bugprone-macro-parentheses)
#define ASSAY_EXPORT(name) extern "C" __attribute__((visibility("default"))) constinit const auto assay_##name

#define ASSAY_CALL(library, name, ...)                          \
    constexpr Caller caller_of_##name{#name, Library::library}; \
    constexpr auto body_of_##name = +__VA_ARGS__;               \
    ASSAY_EXPORT(name) = Entry<caller_of_##name, body_of_##name>::exported

#define ASSAY_DRIVER(name, ...) ASSAY_CALL(driver, name, __VA_ARGS__)
#define ASSAY_RUNTIME(name, ...) ASSAY_CALL(runtime, name, __VA_ARGS__)
#define ASSAY_BLAS(name, ...) ASSAY_CALL(blas, name, __VA_ARGS__)

/// For a call of the driver and one of the runtime that take the same arguments.
#define ASSAY_BOTH(of_driver, of_runtime, ...) \
    ASSAY_DRIVER(of_driver, __VA_ARGS__);      \
    ASSAY_RUNTIME(of_runtime, body_of_##of_driver)

/// For one that returns no status, and so must not throw.
#define ASSAY_AS_IT_IS(name, ...)                                                  \
    constexpr auto body_of_##name = +__VA_ARGS__;                                  \
    ASSAY_EXPORT(name) = Export<std::remove_pointer_t<decltype(body_of_##name)>> { \
        body_of_##name, body_of_##name                                             \
    }
// NOLINTEND(bugprone-macro-parentheses)
