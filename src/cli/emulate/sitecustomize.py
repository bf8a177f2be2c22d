"""Python runs this as it starts under `assay emulate`, and then any sitecustomize of its own.

With each tensor in an allocation of its own, PyTorch has no pools, and torch.compile's trees of graphs cannot do
without them. So what it would put in a graph is launched directly: the same kernels, in the same order.

As a capture begins, PyTorch resets its random numbers on the capture's stream, and nothing makes a replay wait for
that. On a GPU it is long done by then. Here the end of a capture waits for it.
"""

from __future__ import annotations

import importlib.machinery
import os
import sys
from collections.abc import Sequence
from types import ModuleType


def leave_out_trees(module: ModuleType) -> None:
    if os.environ.get("PYTORCH_NO_CUDA_MEMORY_CACHING", "0") != "0":
        vars(module)["cudagraphify_impl"] = lambda model, *_, **__: model


def wait_after_captures(module: ModuleType) -> None:
    usual = module.CUDAGraph.capture_end

    def capture_end(graph: object) -> None:
        usual(graph)
        sys.modules["torch"].cuda.current_stream().synchronize()

    module.CUDAGraph.capture_end = capture_end


CHANGES = {"torch._inductor.cudagraph_trees": leave_out_trees, "torch.cuda.graphs": wait_after_captures}


class ChangingLoader(importlib.machinery.SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        CHANGES[self.name](module)


class ChangingFinder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        spec = importlib.machinery.PathFinder.find_spec(name, path) if name in CHANGES else None
        if spec and spec.origin:
            spec.loader = ChangingLoader(name, spec.origin)
        return spec


def run_the_usual_one() -> None:
    sys.path.remove(os.path.dirname(__file__))
    if spec := importlib.machinery.PathFinder.find_spec(__name__):
        del sys.modules[spec.name]
        importlib.import_module(spec.name)


sys.meta_path.insert(0, ChangingFinder())
run_the_usual_one()
