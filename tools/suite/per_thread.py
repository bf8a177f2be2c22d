"""Instructions whose results depend on one thread's operands alone."""

import random
from collections.abc import Iterator

from forms import Form

from .probe import Probe, written_as

LOGIC_TABLES = [0x00, 0x01, 0x17, 0x1B, 0x2D, 0x40, 0x69, 0x80, 0x96, 0xA6, 0xCA, 0xD8, 0xE8, 0xF4, 0xFE, 0xFF]
PARTS = ["", ".b0", ".b1", ".b2", ".b3", ".h0", ".h1"]


def plain(form: Form, variant: str = "", constant: int = 0) -> Probe:
    names = iter("abcefg")
    operands = []
    input_bits = 0
    for operand in form.operands:
        if operand.constant:
            operands.append(hex(constant))
        elif operand.written:
            operands.append(written_as(operand, "d") + ("|p" if operand.paired else ""))
        else:
            operands.append(written_as(operand, next(names)))
            input_bits += operand.bits * operand.length
    code = [f"{form.name} {', '.join(operands)};"]
    if form.opcode in ("addc", "subc", "madc"):
        code.insert(0, "add.cc.u32 sum, x, y;")
        input_bits += 64
    if form.has("cc"):
        code.append("addc.u32 carry, 0, 0;")
    return Probe(f"{form.key} {variant}".strip(), code, {"inputs": "all"} if input_bits <= 32 else {})


def scalar_video_operands(form: Form, choose: random.Random, selects: bool) -> str:
    a, b = (f"{name}{choose.choice(PARTS) if selects else ''}" for name in "ab")
    if form.opcode == "vmad":
        signs = choose.choice(["-++", "+-+", "--+", "++-", "---"]) if selects and not form.has("po") else "+++"
        return "," + ",".join(f" {sign.strip('+')}{name}" for sign, name in zip(signs, (a, b, "c"), strict=True))
    if form.has("add", "min", "max"):
        return f", {a}, {b}, c"
    return f"{choose.choice(PARTS[1:])}, {a}, {b}, c" if selects else f", {a}, {b}"


def simd_video_operands(form: Form, choose: random.Random, selects: bool) -> str:
    if not selects:
        return ", a, b, c"
    count = int(form.opcode[-1])
    letter = "h" if count == 2 else "b"
    mask = "".join(map(str, sorted(choose.sample(range(count), choose.randint(1, count)), reverse=True)))
    a, b = ("".join(str(choose.randrange(2 * count)) for _ in range(count)) for _ in "ab")
    return f".{letter}{mask}, a.{letter}{a}, b.{letter}{b}, c"


def video(form: Form) -> Probe:
    """Once as it stands, and once with selectors drawn by the form's name."""
    choose = random.Random(form.name)
    operands = simd_video_operands if form.opcode[-1].isdigit() else scalar_video_operands
    return Probe(form.key, [f"{form.name} {name}{operands(form, choose, name == 'e')};" for name in "de"])


def probes(form: Form) -> Iterator[Probe]:
    vectors = [operand for operand in form.operands if operand.shape == "vector"]
    if form.family == "video":
        yield video(form)
    elif form.opcode == "lop3":
        yield from (plain(form, hex(table), table) for table in LOGIC_TABLES)
    elif vectors:
        yield plain(form, f"{'to' if vectors[0].written else 'from'} {vectors[0].length} parts")
    else:
        yield plain(form)
