"""Prints the Hopper suite, data/hopper.suite: probes for the forms of the instruction table."""

import argparse
from collections.abc import Callable, Iterator
from pathlib import Path

from forms import Form, read_forms
from suite import cooperative, per_thread, tensor
from suite.probe import Probe

HEADER = """\
# Probes for the instruction forms of sm_90a, made by tools/make_suite.py; docs/recordings.md explains the settings.
# A probe is evidence for the form that its name starts with.

inputs = random 2^24
keep = 32

"""

MAKERS: dict[str, Callable[[Form], Iterator[Probe]]] = {
    "control": lambda form: iter(()),
    "memory": cooperative.memory,
    "atomic": cooperative.atomic,
    "warp": cooperative.warp,
    "barrier": cooperative.barrier,
    "mbarrier": cooperative.mbarrier,
    "matrix_move": cooperative.matrix_move,
    "mma": tensor.product,
    "wmma": tensor.wmma,
    "wgmma": tensor.wgmma,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    probes: dict[str, Probe] = {}
    # Of the forms that differ only in their hints, the first has the fewest.
    for form in read_forms(parser.parse_args().build):
        if form.name == form.key or form.opcode == "cp":
            for probe in MAKERS.get(form.family, per_thread.probes)(form):
                probes.setdefault(probe.name, probe)
    print(HEADER + "".join(probe.text() for probe in probes.values()).rstrip())


if __name__ == "__main__":
    main()
