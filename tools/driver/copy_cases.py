"""Seeded copies through tensor maps, most of them at an edge of the tensor."""

import random
from collections.abc import Iterator
from typing import Any

from driver.tensor_maps import ELEMENT_BYTES, FLOAT_TYPES, Map

Case = dict[str, Any]

TENSOR_OFFSET = 1 << 14
FLOAT_BYTES = 4096
FLOAT_NAMES = {6: "f16", 7: "f32", 8: "f64", 9: "bf16", 10: "f32", 11: "f32", 12: "f32"}
BITWISE = ("and", "or", "xor")
UPDATES = {
    2: ("add", "min", "max", "inc", "dec", *BITWISE),
    3: ("add", "min", "max", *BITWISE),
    4: ("add", "min", "max", *BITWISE),
    5: ("min", "max"),
    **{kind: ("add", "min", "max") if ELEMENT_BYTES[kind] == 2 else ("add",) for kind in FLOAT_TYPES},
}


def instruction(action: str, given: Map) -> str:
    """`action` is load, store or an update."""
    rank = len(given["sizes"])
    place = "[map, {" + ", ".join(f"c{index}" for index in range(rank)) + "}]"
    if action == "load":
        offsets = ", {" + ", ".join(f"o{index}" for index in range(rank - 2)) + "}"
        mode, offsets = ("", "") if "box" in given else (".im2col", offsets)
        name = f"cp.async.bulk.tensor.{rank}d.shared::cluster.global{mode}.mbarrier::complete_tx::bytes"
        return f"{name} [near], {place}, [gate]{offsets}"
    mode = "" if "box" in given else ".im2col_no_offs"
    opcode, update = ("cp", "") if action == "store" else ("cp.reduce", f".{action}")
    return f"{opcode}.async.bulk.tensor.{rank}d.global.shared::cta{update}{mode}.bulk_group {place}, [near]"


def tensor(draw: random.Random, kind: int, rank: int, interleave: int) -> Map:
    width = draw.randint(1, 6) if interleave else draw.randint(1, 150 // ELEMENT_BYTES[kind])
    sizes = [width] + [draw.randint(1, 7 if rank < 5 else 4) for _ in range(rank - 1)]
    alignment = 32 if interleave == 2 else 16
    extent = width * (alignment if interleave else ELEMENT_BYTES[kind])
    strides = []
    for size in sizes[1:]:
        strides.append(extent + -extent % alignment + alignment * draw.randrange(2))
        extent = strides[-1] * size
    return {
        "type": kind,
        "address": TENSOR_OFFSET + alignment * draw.randrange(8),
        "sizes": sizes,
        "strides": strides,
        "steps": [draw.choice((1, 1, 1, 2, 3, draw.randint(1, 8))) for _ in range(rank)],
        "interleave": interleave,
        "swizzle": 1 if interleave == 2 else draw.randrange(4),
        "promotion": draw.randrange(4),
        "fill": draw.randrange(2) if kind in FLOAT_TYPES else 0,
    }


def add_box(draw: random.Random, given: Map, width: int, least: int) -> Case:
    outer = given["sizes"][1:]
    given["box"] = [width] + [draw.randint(1, (9, 6, 4, 3)[len(outer) - 1]) for _ in outer]
    return {"corner": [draw.randint(least, size - (draw.random() < 0.95)) for size in outer]}


def add_window(draw: random.Random, given: Map, width: int, least: int) -> Case:
    """The axes of an interleaved image come first."""
    image = given["sizes"][:-2] if given["interleave"] else given["sizes"][1:-1]
    lower = [draw.randint(least, min(size - 1, 1)) for size in image]
    upper = [draw.randint(max(low + 1 - size, -2), -least) for low, size in zip(lower, image, strict=True)]
    given |= {"lower": lower, "upper": upper, "channels": width, "pixels": draw.randint(1, 40)}
    start = [draw.randint(low, size - 1 + high) for low, high, size in zip(lower, upper, image, strict=True)]
    return {
        "corner": [*start, draw.randint(least // 2, given["sizes"][-1] - 1)],
        "offsets": [draw.randrange(4) if least else 0 for _ in image],
    }


def random_case(draw: random.Random, action: str, is_tiled: bool, interleave: int, has_first_step: bool) -> Case:
    kind = draw.choice(list(UPDATES)) if action == "update" else draw.randrange(len(ELEMENT_BYTES))
    given = tensor(draw, kind, draw.randint(1 if is_tiled and not interleave else 3, 5), interleave)
    given["steps"][0] = draw.randint(2, 8) if has_first_step else 1
    in_piece = 16 // ELEMENT_BYTES[kind]
    width = in_piece * draw.choice(
        (2 ** given["swizzle"], draw.randint(1, 2 ** given["swizzle"] if given["swizzle"] else 5))
    )
    if interleave:
        width = in_piece * draw.choice((1, interleave))
    least = -2 if action == "load" else 0
    case = (add_box if is_tiled else add_window)(draw, given, width, least)
    if interleave and not is_tiled:
        case["corner"].insert(-1, draw.randint(least // 2, given["sizes"][-2] - 1))
    else:
        unit = 1 if interleave else in_piece
        case["corner"].insert(0, unit * draw.randint(least // 2, (given["sizes"][0] - 1) // unit))
    copy = instruction(draw.choice(UPDATES[kind]) if action == "update" else action, given)
    return {"map": given, "copy": copy, "shared": 128 * draw.randrange(8)} | case


def float_cases() -> Iterator[Case]:
    for kind, name in FLOAT_NAMES.items():
        box = [128 // ELEMENT_BYTES[kind], FLOAT_BYTES // 128]
        given = {"type": kind, "address": TENSOR_OFFSET, "sizes": box, "strides": [128], "steps": [1, 1], "box": box}
        given |= {"interleave": 0, "swizzle": 0, "promotion": 0, "fill": 0}
        for action in ("load", "store", *UPDATES[kind]):
            yield {"map": given, "copy": instruction(action, given), "corner": [0, 0], "floats": name}
        for update in UPDATES[kind] if kind < 10 else ():
            update += ".noftz" if update == "add" and ELEMENT_BYTES[kind] == 2 else ""
            operands = f"[far+{TENSOR_OFFSET}], [near], {FLOAT_BYTES}"
            yield {
                "copy": f"cp.reduce.async.bulk.global.shared::cta.bulk_group.{update}.{name} {operands}",
                "floats": name,
            }


def doubtful_cases(draw: random.Random) -> Iterator[Case]:
    """Those that the manual forbids, or leaves open."""
    for action, is_tiled, axis, change in (
        ("load", True, 0, 1),
        ("load", False, 0, 1),
        ("store", True, 0, -256),
        ("store", True, -1, -9),
        ("store", False, -1, -9),
        ("load", False, 1, -12),
        ("load", False, 1, 12),
        ("load", False, -1, 12),
    ):
        case = random_case(draw, action, is_tiled, 0, False)
        case["corner"][axis] += change
        yield case
    for corner, value in (("lower", -1), ("upper", 1)):
        case = random_case(draw, "store", False, 0, False)
        case["map"][corner][0] = value
        yield case
    for kind, update in (
        (0, "add"),
        (1, "xor"),
        (3, "inc"),
        (4, "inc"),
        (5, "add"),
        (5, "xor"),
        (7, "min"),
        (7, "xor"),
    ):
        case = next(
            case
            for case in iter(lambda: random_case(draw, "store", True, 0, False), None)
            if case["map"]["type"] == kind
        )
        yield case | {"copy": instruction(update, case["map"])}


def groups() -> list[list[Case]]:
    draw = random.Random(1)
    made = [list(float_cases()), *([case] for case in doubtful_cases(draw))]
    for is_tiled in (True, False):
        for interleave, has_first_step in ((0, False), (0, True), (1, False), (2, False), (1, True)):
            for action, count in (("load", 80), ("store", 40), ("update", 20)):
                count *= 1 if interleave or has_first_step else 3
                made.append([random_case(draw, action, is_tiled, interleave, has_first_step) for _ in range(count)])
    return made
