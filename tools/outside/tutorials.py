"""Runs Triton's tutorials 01 to 06 with their own checks, and without their benchmarks:
assay emulate -- python tutorials.py CHECKOUT
"""

import os
import re
import runpy
import sys
import tempfile
from pathlib import Path

SMALLER = {"test_layer_norm(1151, 8192,": "test_layer_norm(115, 2048,", "(512, 512)": "(256, 256)"}


def main(checkout: Path) -> None:
    os.environ["PYTEST_VERSION"] = "none"  # The tutorial on attention then tunes nothing.
    for tutorial in sorted(checkout.glob("python/tutorials/0[1-6]-*.py")):
        text = re.sub(r"^\w+\.run\(.*$", "", tutorial.read_text(), flags=re.M)
        for large, small in SMALLER.items():
            text = text.replace(large, small)
        print("==", tutorial.name, flush=True)
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(folder, tutorial.name)
            copy.write_text(text)
            if check := runpy.run_path(str(copy)).get("test_op"):
                for mode, provider in (("fwd", "fp8"), ("bwd", "fp16")):  # The second checks the forward pass too.
                    check(1, 2, 128, 64, True, False, mode, f"triton-{provider}")
                    print(mode, provider, "passes", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
