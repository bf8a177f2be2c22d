"""Python runs this as it starts under `assay emulate`, and then any sitecustomize of its own.

With each tensor in an allocation of its own, PyTorch has no pools, and torch.compile's trees of graphs cannot do
without them. So what it would put in a graph is launched directly: the same kernels, in the same order.
"""

from __future__ import annotations

import importlib.machinery
import os
import sys
from collections.abc import Sequence
from types import ModuleType

TREES = "torch._inductor.cudagraph_trees"


class TreelessLoader(importlib.machinery.SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        if os.environ.get("PYTORCH_NO_CUDA_MEMORY_CACHING", "0") != "0":
            vars(module)["cudagraphify_impl"] = lambda model, *_, **__: model


class TreeFinder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        spec = importlib.machinery.PathFinder.find_spec(name, path) if name == TREES else None
        if spec and spec.origin:
            spec.loader = TreelessLoader(name, spec.origin)
        return spec


def run_the_usual_one() -> None:
    sys.path.remove(os.path.dirname(__file__))
    if spec := importlib.machinery.PathFinder.find_spec(__name__):
        del sys.modules[spec.name]
        importlib.import_module(spec.name)


sys.meta_path.insert(0, TreeFinder())
run_the_usual_one()
