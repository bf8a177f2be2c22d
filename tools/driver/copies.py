"""What bulk copies do to both memories, and how many bytes they tell their mbarrier of."""

import hashlib
import multiprocessing
import random
import struct
from typing import Any

from driver import copy_cases
from driver.copy_cases import FLOAT_BYTES, TENSOR_OFFSET, Case
from driver.gpu import Gpu
from driver.tensor_maps import MAP_BYTES, encode

GLOBAL_BYTES = 1 << 18
SHARED_BYTES = 1 << 15
TRANSACTIONS_BIT = 21
EXPONENT_AND_FRACTION_BITS = {"f16": (5, 10), "bf16": (8, 7), "f32": (8, 23), "f64": (11, 52)}

# `kept` has the shared memory before and after, and then the mbarrier. The kernel sleeps and does not wait, so it ends
# however many bytes come.
KERNEL = f""".version 8.3
.target sm_90a
.address_size 64
.visible .entry k(.param .align 64 .b8 tensor[128], .param .u64 p, .param .u64 q, .param .align 4 .b8 numbers[36]) {{
    .shared .align 1024 .b8 tile[{SHARED_BYTES}];
    .shared .align 8 .b64 gate;
    .reg .b64 map, far, kept, at, state;
    .reg .b32 thread, n, near, x, c<5>;
    .reg .b16 o<3>;
    .reg .pred first, more;
    ld.param.u64 far, [p]; ld.param.u64 kept, [q]; mov.u64 map, tensor; cvta.param.u64 map, map;
    {" ".join(f"ld.param.u32 c{index}, [numbers+{4 * index}];" for index in range(5))}
    {" ".join(f"ld.param.u16 o{index}, [numbers+{20 + 4 * index}];" for index in range(3))}
    mov.u32 thread, %tid.x; setp.eq.u32 first, thread, 0; mul.lo.u32 n, thread, 8;
fill:
    mad.wide.u32 at, n, 1, kept; mov.u32 near, tile; add.u32 near, near, n;
    ld.global.u64 state, [at]; st.shared.u64 [near], state;
    add.u32 n, n, 8192; setp.lt.u32 more, n, {SHARED_BYTES}; @more bra fill;
    @first mbarrier.init.shared.b64 [gate], 1;
    fence.proxy.async; bar.sync 0;
    ld.param.u32 x, [numbers+32]; mov.u32 near, tile; add.u32 near, near, x;
    @first COPY;
    cp.async.bulk.commit_group; cp.async.bulk.wait_group 0; mov.u32 n, 0;
sleep:
    nanosleep.u32 100000; add.u32 n, n, 1; setp.lt.u32 more, n, 4; @more bra sleep;
    bar.sync 0; mul.lo.u32 n, thread, 8;
empty:
    mad.wide.u32 at, n, 1, kept; mov.u32 near, tile; add.u32 near, near, n;
    ld.volatile.shared.u64 state, [near]; st.global.u64 [at], state;
    add.u32 n, n, 8192; setp.lt.u32 more, n, {SHARED_BYTES}; @more bra empty;
    @!first ret;
    mbarrier.inval.shared.b64 [gate]; ld.volatile.shared.u64 state, [gate]; st.global.u64 [kept+{SHARED_BYTES}], state;
}}"""


def counting_pattern(size: int, factor: int) -> bytes:
    """Word i is (i + 1) x factor, with its high half added to its low one without carries."""
    words = ((index + 1) * factor % 2**32 for index in range(size // 4))
    return struct.pack(f"<{size // 4}I", *(word ^ word >> 16 for word in words))


def awkward_floats(name: str, seed: int) -> bytes:
    draw = random.Random(seed)
    exponent_bits, fraction_bits = EXPONENT_AND_FRACTION_BITS[name]
    top = 2**exponent_bits - 1
    size = (1 + exponent_bits + fraction_bits) // 8

    def value() -> bytes:
        exponent = draw.choice((0, 0, 1, top // 2, top // 2 + draw.randrange(12), top - 1, top, top))
        bits = draw.getrandbits(fraction_bits)
        tie = (bits >> 13 << 13 | 1 << 12) % 2**fraction_bits  # For tf32.
        fraction = draw.choice((0, 0, 1, 2**fraction_bits - 1, bits, bits, tie))
        return ((draw.randrange(2) << exponent_bits | exponent) << fraction_bits | fraction).to_bytes(size, "little")

    return b"".join(value() for _ in range(FLOAT_BYTES // size))


PATTERNS = counting_pattern(GLOBAL_BYTES, 0x9E3779B1), counting_pattern(SHARED_BYTES + 8, 0x85EBCA6B)
FLOATS = {name: (awkward_floats(name, 1), awkward_floats(name, 2)) for name in EXPONENT_AND_FRACTION_BITS}


def memories_before(case: Case) -> tuple[bytes, bytes]:
    far, near = PATTERNS
    if "floats" in case:
        far_floats, near_floats = FLOATS[case["floats"]]
        far = far[:TENSOR_OFFSET] + far_floats + far[TENSOR_OFFSET + FLOAT_BYTES :]
        near = near_floats + near[FLOAT_BYTES:]
    return far, near


def run_copy(gpu: Gpu, case: Case, far: int, kept: int) -> Case:
    status, tensor = encode(gpu, case["map"], far + case["map"]["address"]) if "map" in case else (0, bytes(MAP_BYTES))
    if status:
        return case | {"status": status}
    for address, contents in zip((far, kept), memories_before(case), strict=True):
        gpu.write(address, contents)
    numbers = (case.get("corner", []) + [0] * 5)[:5] + (case.get("offsets", []) + [0] * 3)[:3] + [case.get("shared", 0)]
    arguments = tensor, struct.pack("<Q", far), struct.pack("<Q", kept), struct.pack("<9i", *numbers)
    if status := gpu.run(KERNEL.replace("COPY", case["copy"]), 1024, *arguments):
        return case | {"status": status}
    digest = hashlib.sha256(gpu.read(far, GLOBAL_BYTES) + gpu.read(kept, SHARED_BYTES)).hexdigest()[:16]
    barrier = int.from_bytes(gpu.read(kept + SHARED_BYTES, 8), "little")
    return case | {"status": 0, "sha256": digest, "transactions": (barrier >> TRANSACTIONS_BIT) % 2**20}


def run_until_a_fault(cases: list[Case]) -> list[Case]:
    """A fault ends the process's use of the GPU."""
    gpu = Gpu()
    far, kept = gpu.allocate(GLOBAL_BYTES), gpu.allocate(SHARED_BYTES + 8)
    done = []
    for case in cases:
        done.append(run_copy(gpu, case, far, kept))
        if gpu.status("cuCtxSynchronize"):
            break
    return done


def record(most_faults: int = 3) -> dict[str, Any]:
    """Each group of cases ends after so many faults."""
    done: list[Case] = []
    pending = copy_cases.groups()
    with multiprocessing.get_context("spawn").Pool(6, maxtasksperchild=1) as pool:
        for _ in range(most_faults):
            results = pool.map(run_until_a_fault, pending, chunksize=1)
            done += [case for result in results for case in result]
            pending = [rest for cases, result in zip(pending, results, strict=True) if (rest := cases[len(result) :])]
    floats = {name: [side.hex() for side in sides] for name, sides in FLOATS.items()}
    return {"kernel": KERNEL, "floats": floats, "cases": done}
