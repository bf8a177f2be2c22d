// The library that `assay capture` has the driver load into a program, through CUDA_INJECTION64_PATH.

#include <cstdio>

#include "capture/watcher.hpp"
#include "support/fail.hpp"

namespace {

using namespace assay;
using namespace assay::capture;

struct Injection {
    Watcher watcher{Settings::from_environment()};
    Cupti cupti;
    CUpti_Subscriber_st* subscriber = nullptr;

    void check(int result) const {
        const char* name = "unknown";
        if (result != 0) {
            cupti.cuptiGetResultString(result, &name);
            unsupported("CUPTI refused ({}); it must suit the driver, and no profiler may be using it", name);
        }
    }

    void subscribe() {
        cupti = Cupti::load();
        check(cupti.cuptiSubscribe(&subscriber, on_callback, this));
#define ASSAY_ENABLE(name, number) cupti.cuptiEnableCallback(1, subscriber, Domain::driver, number);
        ASSAY_CUPTI_CALLS(ASSAY_ENABLE)
        check(cupti.cuptiEnableCallback(1, subscriber, Domain::resource, module_loaded));
        check(cupti.cuptiEnableCallback(1, subscriber, Domain::resource, module_unloading));
    }

    static void on_callback(void* user, Domain domain, uint32_t id, const void* data) {
        Injection& self = *static_cast<Injection*>(user);
        if (domain == Domain::resource) {
            return self.watcher.on_module(id, *static_cast<const ResourceData*>(data)->module);
        }
        self.watcher.on_call(static_cast<Call>(id), *static_cast<const CallData*>(data));
        if (self.watcher.is_finished()) {
            self.cupti.cuptiEnableAllDomains(0, self.subscriber);
        }
    }
};

}  // namespace

/// It always reports success, so that the program runs on whatever happens here.
extern "C" __attribute__((visibility("default"))) int InitializeInjection() {
    // It is never destroyed, as the program may call the driver until its very end.
    static Injection* injection = nullptr;
    try {
        if (injection == nullptr) {
            injection = new Injection;
            injection->watcher.log({capture::Event::Kind::started});
            injection->subscribe();
        }
    } catch (const std::exception& error) {
        if (injection != nullptr) {
            injection->watcher.log({capture::Event::Kind::warning, {error.what()}});
        } else {
            std::fprintf(stderr, "assay: nothing is captured: %s\n", error.what());
        }
    }
    return 1;
}
