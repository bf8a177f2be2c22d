"""Builds and runs NVIDIA/cuda-samples under `assay emulate`: samples.py ASSAY CHECKOUT [NAME...]"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from outcome import PATIENCE, outcome_of

NAMES = """
    asyncAPI clock clock_nvrtc cudaOpenMP fp16ScalarProduct matrixMul matrixMulDrv matrixMul_nvrtc mergeSort
    simpleAWBarrier simpleAssert simpleAssert_nvrtc simpleAtomicIntrinsics simpleAtomicIntrinsics_nvrtc simpleAttributes
    simpleCallback simpleCooperativeGroups simpleDrvRuntime simpleHyperQ simpleMultiCopy simpleMultiGPU simpleOccupancy
    simplePrintf simpleStreams simpleTemplates simpleVoteIntrinsics simpleZeroCopy systemWideAtomics template vectorAdd
    vectorAddDrv vectorAddMMAP vectorAdd_nvrtc UnifiedMemoryStreams deviceQuery deviceQueryDrv topologyQuery
    convolutionSeparable histogram inlinePTX inlinePTX_nvrtc radixSortThrust reduction reductionMultiBlockCG scalarProd
    shfl_scan streamOrderedAllocation threadFenceReduction threadMigration StreamPriorities binaryPartitionCG
    cudaCompressibleMemory globalToShmemAsyncCopy graphMemoryNodes jacobiCudaGraphs newdelete ptxjit simpleCudaGraphs
    warpAggregatedAtomicsCG SobolQRNG fastWalshTransform quasirandomGenerator LargeKernelParameter transpose
    simpleCUBLAS matrixMulCUBLAS
"""

# Smaller sizes, where a sample takes them.
ARGUMENTS = {
    "matrixMul": "-wA=64 -hA=64 -wB=64 -hB=64",
    "matrixMul_nvrtc": "-wA=64 -hA=64 -wB=64 -hB=64",
    "globalToShmemAsyncCopy": "-wA=64 -hA=64 -wB=64 -hB=64",
    "matrixMulCUBLAS": "-sizemult=1",
    "radixSortThrust": "-n=100000",
    "reduction": "-n=262144",
    "reductionMultiBlockCG": "-n=262144",
    "threadFenceReduction": "-n=262144",
    "SobolQRNG": "-vectors=10000",
    "transpose": "-dimX=128 -dimY=128",
}

# Those that load their kernels from a file.
KERNEL_FILES = {
    "matrixMulDrv": "matrixMul_kernel64.fatbin",
    "simpleDrvRuntime": "vectorAdd_kernel64.fatbin",
    "vectorAddDrv": "vectorAdd_kernel64.fatbin",
    "vectorAddMMAP": "vectorAdd_kernel64.fatbin",
    "threadMigration": "threadMigration_kernel64.fatbin",
    "ptxjit": "ptxjit_kernel64.ptx",
}


def build_command(folder: Path, common: Path) -> str:
    nvcc = f"nvcc -arch=sm_90 -std=c++17 --extended-lambda -w -O2 -I{common} -I{folder}"
    kernels = " ".join(str(path) for path in folder.glob("*.cu"))
    hosts = " ".join(str(path) for path in folder.glob("*.cpp"))
    libraries = "-Xcompiler -fopenmp -lcuda -lnvrtc -lcublas -o sample"
    if folder.name in KERNEL_FILES:
        file = KERNEL_FILES[folder.name]
        return f"{nvcc} -{Path(file).suffix[1:]} {kernels} -o {file} && {nvcc} {hosts} {libraries}"
    if folder.name.endswith("_nvrtc"):
        headers = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"), "include")
        return f"cp -r {folder}/* . && ln -sf {headers}/* {headers}/cccl/* . ; {nvcc} {hosts} {libraries}"
    return f"{nvcc} {kernels} {hosts} {libraries}"


def main(assay: str, checkout: Path, names: list[str]) -> None:
    for name in names:
        (folder,) = checkout.glob(f"Samples/*/{name}")
        with tempfile.TemporaryDirectory() as work:
            build = [assay, "emulate", "--", "sh", "-c", build_command(folder, checkout / "Common")]
            subprocess.run(build, cwd=work, check=False, capture_output=True)
            run = ["timeout", str(PATIENCE), "./sample", *ARGUMENTS.get(name, "").split()]
            print(name, outcome_of(assay, run, Path(work)), flush=True)


if __name__ == "__main__":
    main(str(Path(sys.argv[1]).resolve()), Path(sys.argv[2]).resolve(), sys.argv[3:] or NAMES.split())
