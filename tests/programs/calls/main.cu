#include <sys/wait.h>
#include <unistd.h>

#include <map>
#include <string>

#include "calls.hpp"

static std::map<std::string, void (*)()>& parts() {
    static std::map<std::string, void (*)()> all;
    return all;
}

int add(const char* name, void (*body)()) {
    parts()[name] = body;
    return 0;
}

int main() {
    std::setvbuf(stdout, nullptr, _IOLBF, 0);
    for (const auto& [name, body] : parts()) {
        std::printf("== %s\n", name.c_str());
        if (fork() == 0) {
            body();
            return 0;
        }
        int status = 0;
        wait(&status);
        DO(status);
    }
}
