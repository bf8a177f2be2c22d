#include <csignal>

#include "backend/worker/protocol.hpp"
#include "backend/worker/server.hpp"
#include "cli/command.hpp"
#include "frontend/worker_jobs.hpp"
#include "parts.hpp"
#include "support/file_ledger.hpp"
#include "support/interrupt.hpp"
#include "support/platform.hpp"
#include "support/worker_program.hpp"

#if ASSAY_AMD
#include "lang/amdgpu/comgr.hpp"
#include "lang/amdgpu/decoder.hpp"
#endif
#if ASSAY_VULKAN
#include "lang/spirv/tools.hpp"
#endif

int main(int argc, char** argv) {
    using namespace assay;
    try {
        if (argc == 2 && argv[1] == worker::worker_argument) {
            return worker::serve();
        }
#if ASSAY_AMD
        if (argc == 4 && argv[1] == amdgpu::decoder_argument) {
            return amdgpu::serve_decoder(argv[2], argv[3]);
        }
        if (argc == 5 && argv[1] == amdgpu::comgr_argument) {
            return amdgpu::serve_comgr(argv[2], argv[3], argv[4]);
        }
#endif
#if ASSAY_VULKAN
        if (argc == 3 && argv[1] == spirv::compiler_argument) {
            return spirv::serve_compiler(argv[2]);
        }
#endif
        std::signal(SIGCHLD, SIG_DFL);  // If a parent ignores it, no child's status can be had.
        use_worker_program(running_executable());
        catch_interrupts();
        if (argc == 3 && argv[1] == frontend::job_argument) {
            return frontend::serve_job(argv[2]);
        }
        const FileLedger ledger;
        return cli::dispatch(cli::all_commands(), argc, argv);
    } catch (const Error& error) {
        frontend::tell("assay", error.what());
        return static_cast<int>(error.kind());
    } catch (const std::bad_alloc&) {
        frontend::tell("assay", "out of memory; allow the process more, or lower ASSAY_THREADS");
    } catch (const std::exception& error) {
        frontend::tell("assay: internal error", error.what());
    }
    return static_cast<int>(ErrorKind::unsupported);
}
