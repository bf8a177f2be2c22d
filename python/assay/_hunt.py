"""Looks for faults of NVIDIA's compiler."""

import json

from assay import _core
from assay._device import DeviceLike, warm
from assay._errors import warn
from assay._keywords import keywords
from assay._reports import Report


class Hunt(Report):
    """The findings. `text` is the report that `assay hunt` prints."""

    def __init__(self, document: str, text: str) -> None:
        super().__init__(json.loads(document), "findings", ["program", "expected", "compiled", "programs"])
        self.text = text


def hunt(
    programs: int | None = None,
    *,
    seed: int | None = None,
    shard: str | None = None,
    opt: int | None = None,
    device: DeviceLike = None,
) -> Hunt:
    """Compiles random PTX programs, and holds their results to PTX as written."""
    found = Hunt(*_core.hunt(warm(device), keywords({"programs": programs, "seed": seed, "shard": shard, "opt": opt})))
    warn(found.document["warnings"])
    return found
