#pragma once

#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>

/// Calls a driver function by name, and exits if it fails.
template <typename... Arguments>
class DriverCall {
public:
    explicit DriverCall(const char* name) : name_(name) {
        static void* const library = dlopen("libcuda.so.1", RTLD_NOW);
        function_ = reinterpret_cast<int (*)(Arguments...)>(library == nullptr ? nullptr : dlsym(library, name));
    }

    void operator()(Arguments... arguments) const {
        if (const int result = function_ == nullptr ? -1 : function_(arguments...); result != 0) {
            std::fprintf(stderr, "%s failed: %d\n", name_, result);
            std::exit(1);
        }
    }

private:
    const char* name_;
    int (*function_)(Arguments...);
};

template <typename... Arguments>
void call(const char* name, Arguments... arguments) {
    const DriverCall<Arguments...> function(name);
    function(arguments...);
}

using KernelLauncher =
    DriverCall<void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void*, void**, void**>;
