"""Writes src/cuda/names: the names of the calls that CUDA's public headers declare.

Give it the include folders of the runtime, cuBLAS and NVML, for CUDA 12 and 13. PyPI has them all.
"""

import re
import sys
import textwrap
from collections import defaultdict
from pathlib import Path

HOOKS = """__cudaGetKernel __cudaInitModule __cudaLaunchKernel __cudaLaunchKernel_ptsz __cudaPopCallConfiguration
    __cudaPushCallConfiguration __cudaRegisterFatBinary __cudaRegisterFatBinaryEnd __cudaRegisterFunction
    __cudaRegisterHostVar __cudaRegisterManagedVar __cudaRegisterUnifiedTable __cudaRegisterVar
    __cudaUnregisterFatBinary"""
OWN = "assayGetLastErrorMessage"
NEEDED_TO_LOAD_CUSOLVER = "cublasSetEnvironmentMode"


def text_of(folders: list[Path], *patterns: str) -> str:
    paths = [path for folder in folders for pattern in patterns for path in sorted(folder.glob(pattern))]
    text = "\n".join(path.read_text(errors="replace") for path in paths)
    return re.sub(r"/\*.*?\*/|//[^\n]*", "", text, flags=re.S)


def driver_names(folders: list[Path]) -> set[str]:
    """A call's symbols are NAME, NAME_v2 and so on, in the order of the releases that brought them."""
    releases: dict[str, set[int]] = defaultdict(set)
    per_thread: set[tuple[str, int, str]] = set()
    pattern = r"\*\s*PFN_(cu[A-Za-z0-9]+)_v(\d+)(_ptsz|_ptds)?\)"
    for name, release, ending in re.findall(pattern, text_of(folders, "cuda*Typedefs.h")):
        if ending:
            per_thread.add((name, int(release), ending))
        else:
            releases[name].add(int(release))

    def symbol(name: str, release: int) -> str:
        number = sum(earlier <= release for earlier in releases[name])
        return name if number <= 1 else f"{name}_v{number}"

    plain = {f"{symbol(name, release)}@{release}" for name in releases for release in releases[name]}
    return plain | {f"{symbol(name, release)}{ending}@{release}" for name, release, ending in per_thread}


def runtime_names(folders: list[Path]) -> set[str]:
    text = text_of(folders, "cuda_runtime_api.h", "cuda_profiler_api.h", "cuda_*_interop.h")
    names = set(re.findall(r"CUDARTAPI\s+(cuda\w+)\s*\(", text))
    renamed = set(re.findall(r"#define\s+cuda\w+\s+(cuda\w+_v\d)\b", text))
    per_thread = re.findall(r"__CUDART_API_(PTSZ|PTDS)\((cuda\w+)\)", text)
    plain = {re.sub(r"_pt(sz|ds)$", "", name) for name in names | renamed} | {name for _, name in per_thread}
    return plain | {f"{name}_{ending.lower()}" for ending, name in per_thread} | {OWN, *HOOKS.split()}


def main(folders: list[Path]) -> None:
    lists = {
        "driver": driver_names(folders),
        "runtime": runtime_names(folders),
        "blas": set(re.findall(r"CUBLASWINAPI\s+(cublas\w+)\s*\(", text_of(folders, "cublas*.h")))
        | {NEEDED_TO_LOAD_CUSOLVER},
        "management": set(re.findall(r"DECLDIR(?:\s+char)?\W+(nvml\w+)\s*\(", text_of(folders, "nvml.h"))),
    }
    for name, names in lists.items():
        lines = textwrap.fill(" ".join(sorted(names)), 120)
        Path(f"src/cuda/names/{name}.txt").write_text(f"# Written by tools/list_cuda_calls.py.\n{lines}\n")


if __name__ == "__main__":
    main([Path(folder) for folder in sys.argv[1:]])
