"""The bytes of tensor maps, over a sweep of all their parameters. The names and numbers are those of cuda.h."""

import ctypes
import random
from ctypes import c_int, c_uint32, c_uint64, c_void_p
from typing import Any

from driver.gpu import Gpu

Map = dict[str, Any]

ELEMENT_BYTES = (1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4)
FLOAT_TYPES = range(6, 13)
MAP_BYTES = 128
MAP_ALIGNMENT = 64
CORNER_BITS = {3: 16, 4: 8, 5: 5}


def encode(gpu: Gpu, given: Map, address: int) -> tuple[int, bytes]:
    def array(kind: Any, name: str) -> Any:
        return (kind * 8)(*given[name])

    room = ctypes.create_string_buffer(b"\xee" * (MAP_BYTES + MAP_ALIGNMENT))
    place = ctypes.addressof(room) + -ctypes.addressof(room) % MAP_ALIGNMENT
    tensor = (
        given["type"],
        len(given["sizes"]),
        c_void_p(address),
        array(c_uint64, "sizes"),
        array(c_uint64, "strides"),
    )
    rest = (array(c_uint32, "steps"), given["interleave"], given["swizzle"], given["promotion"], given["fill"])
    if "box" in given:
        status = gpu.status("cuTensorMapEncodeTiled", c_void_p(place), *tensor, array(c_uint32, "box"), *rest)
    else:
        window = (array(c_int, "lower"), array(c_int, "upper"), given["channels"], given["pixels"])
        status = gpu.status("cuTensorMapEncodeIm2col", c_void_p(place), *tensor, *window, *rest)
    return status, ctypes.string_at(place, MAP_BYTES)


def up_to(draw: random.Random, bits: int) -> int:
    """From 1 to 2^bits, with each magnitude as likely."""
    return draw.randint(1, 2 ** draw.randint(0, bits))


def likely_map(draw: random.Random) -> Map:
    is_tiled = draw.random() < 0.6
    kind = draw.randrange(len(ELEMENT_BYTES))
    rank = draw.randint(1 if is_tiled else 3, 5)
    interleave = draw.choice((0, 0, 1, 2)) if rank >= 3 else 0
    swizzle = 1 if interleave == 2 and draw.random() < 0.7 else draw.randrange(4)
    alignment = 32 if interleave == 2 else 16
    size_bits = draw.choice((3, 5, 8, 16, 32))
    in_piece = 16 // ELEMENT_BYTES[kind]
    width = in_piece * draw.randint(1, 2**swizzle if swizzle else 256 // in_piece)
    width = up_to(draw, 8) if interleave and draw.random() < 0.3 else width
    made: Map = {
        "type": kind,
        "address": alignment * up_to(draw, 43),
        "sizes": [up_to(draw, size_bits) for _ in range(rank)],
        "strides": [alignment * (up_to(draw, size_bits + 3) - 1) for _ in range(rank - 1)],
        "steps": [draw.choice((1, draw.randint(1, 8))) for _ in range(rank)],
        "interleave": interleave,
        "swizzle": swizzle,
        "promotion": draw.randrange(4),
        "fill": draw.randrange(2) if kind in FLOAT_TYPES else 0,
    }
    if is_tiled:
        return made | {"box": [width] + [up_to(draw, 8 if rank < 4 else 5) for _ in range(rank - 1)]}

    def corner(likely_sign: int) -> list[int]:
        signs = (likely_sign, likely_sign, -likely_sign)
        return [draw.choice(signs) * (up_to(draw, CORNER_BITS[rank] - 1) - 1) for _ in range(rank - 2)]

    return made | {"lower": corner(-1), "upper": corner(1), "channels": width, "pixels": up_to(draw, 10)}


def strain(draw: random.Random, given: Map) -> None:
    """Takes one parameter to one of its limits, or just past it."""
    reach = 2 ** (CORNER_BITS.get(len(given["sizes"]), 1) - 1)
    corners = (-reach - 1, -reach, reach - 1, reach)
    limits: dict[str, tuple[int, ...]] = {
        "type": (0, 3, 13, 14, 15, 16),
        "address": (0, 8, 16, 48, 2**49, 2**52, 2**56, 2**57, 2**63),
        "sizes": (0, 1, 2**31, 2**31 + 1, 2**32, 2**32 + 1),
        "strides": (0, 8, 16, 48, 2**40 - 32, 2**40),
        "steps": (0, 8, 9),
        "interleave": (1, 2, 3),
        "swizzle": (0, 1, 2, 3, 4, 5, 6, 7),
        "promotion": (4,),
        "fill": (1, 2),
        "box": (0, 1, 3, 255, 256, 257),
        "lower": corners,
        "upper": corners,
        "channels": (0, 1, 3, 256, 257, 272),
        "pixels": (0, 1024, 1025),
    }
    name = draw.choice([name for name in given if given[name] != []] + ["rank"])
    if name == "rank":
        rank = draw.choice((0, 2, 6))
        for listed, fewer in {"sizes": 0, "strides": 1, "steps": 0, "box": 0, "lower": 2, "upper": 2}.items():
            if listed in given:
                given[listed] = (given[listed] + [32 if listed == "strides" else 1] * 6)[: max(rank - fewer, 0)]
    elif isinstance(given[name], list):
        given[name][draw.randrange(len(given[name]))] = draw.choice(limits[name])
    else:
        given[name] = draw.choice(limits[name])


def maps_of_large_boxes() -> list[Map]:
    """Around the size of a multiprocessor's shared memory."""
    tensor = {"type": 0, "address": 0, "sizes": [256] * 3, "strides": [256] * 2, "steps": [1] * 3}
    tensor |= {"interleave": 0, "swizzle": 0, "promotion": 0, "fill": 0}
    columns = [{"lower": [0], "upper": [0], "channels": 256, "pixels": pixels} for pixels in range(780, 1025, 4)]
    boxes = [{"box": [16, 64, depth]} for depth in range(200, 257)]
    return [tensor | column for column in columns] + [tensor | box for box in boxes]


def record(gpu: Gpu, count: int = 4000) -> list[dict[str, Any]]:
    draw = random.Random(1)
    maps = [likely_map(draw) for _ in range(count)]
    for given in draw.sample(maps, count * 2 // 5):
        strain(draw, given)
    cases = []
    for given in maps + maps_of_large_boxes():
        status, made = encode(gpu, given, given["address"])
        cases.append({"map": given, "status": status} | ({} if status else {"bytes": made.hex()}))
    return cases
