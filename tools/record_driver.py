"""Prints the JSON of data/driver.recording, which is kept compressed with zstd. It needs a Hopper GPU."""

import json
import sys

from driver import copies, printing, tensor_maps
from driver.gpu import Gpu

if __name__ == "__main__":
    gpu = Gpu()
    recorded = {"maps": tensor_maps.record(gpu), "copies": copies.record(), "printing": printing.record(gpu)}
    json.dump(gpu.describe() | recorded, sys.stdout, separators=(",", ":"))
