"""The tensor cores: mma, wmma and wgmma."""

from collections.abc import Iterator

from forms import Form

from .cooperative import filled_tile, hashed_tile
from .probe import TILES, Probe, braced, registers, tile_settings, written_as

FEW_TILES = 1 << 8  # For the further variants of a form.
WARPGROUP = 128


def is_sparse(form: Form) -> bool:
    return form.has("sp", "sp::ordered_metadata")


def metadata(form: Form) -> list[str]:
    """Makes valid sparsity metadata from the input m: each nibble comes from a table of eight."""
    if "tf32" in form.types:
        table = "0x0e040e04, 0x040e0e04"
    elif form.has("sp") and form.opcode == "mma":
        table = "0x090c0804, 0x07010e0d"  # Two of them in falling order.
    else:
        table = "0x090c0804, 0x0e040e0d"
    return [
        "mul.lo.u32 s, m, 0x9e3779b1; and.b32 t, s, 0x7777; shr.u32 s, s, 16; and.b32 s, s, 0x7777;",
        f"prmt.b32 t, {table}, t; prmt.b32 s, {table}, s; mad.lo.u32 meta, s, 16, t;",
    ]


def selectors(form: Form) -> range:
    """Which threads of each four may hold the metadata."""
    element_bits = {"tf32": 32, "f16": 16, "bf16": 16, "u4": 4, "s4": 4}.get(form.types[1], 8)
    nibbles_per_row = form.shape[2] * element_bits // (32 if element_bits <= 8 else 64)
    return range(16 // nibbles_per_row)


def product(form: Form) -> Iterator[Probe]:
    operands = ", ".join(written_as(operand, stem) for operand, stem in zip(form.operands, "dabc", strict=False))
    if not is_sparse(form):
        yield Probe(form.key, [f"{form.name} {operands};"], tile_settings(32))
        return
    for selector in selectors(form):
        name = form.key + (f" selector {selector}" if selector else "")
        settings = tile_settings(32, FEW_TILES if selector else TILES)
        yield Probe(name, [*metadata(form), f"{form.name} {operands}, meta, {selector};"], settings)


def wmma(form: Form) -> Iterator[Probe]:
    if form.has("mma"):
        yield from product(form)
        return
    if form.has("global"):
        return
    type_bits = {"f64": 64, "tf32": 32, "f32": 32, "s32": 32, "f16": 16, "bf16": 16, "u8": 8, "s8": 8, "b1": 1}
    for strided in (False, True):
        words = 36 if strided else 8
        stride = f", {144 * 8 // type_bits.get(form.types[0], 4)}" if strided else ""
        code = filled_tile(words) + ([] if form.has("shared") else ["cvta.shared.u64 p, p;"])
        settings = tile_settings(32, FEW_TILES if strided else TILES)
        if form.has("load"):
            code.append(f"{form.name} {written_as(form.operands[0], 'd')}, [p]{stride};")
        else:
            code += [f"{form.name} [p], {written_as(form.operands[1], 'c')}{stride};", *hashed_tile(words)]
            settings["out"] = "d"
        yield Probe(form.key + (" with a stride" if strided else ""), code, settings)


def descriptor(name: str, start: int, leading: int, stride: int, swizzle: int = 0, base_offset: int = 0) -> str:
    fields = (leading >> 4) << 16 | (stride >> 4) << 32 | base_offset << 49 | swizzle << 62
    return f"add.u32 t, base, {start}; bfe.u32 t, t, 4, 14; cvt.u64.u32 {name}, t; or.b64 {name}, {name}, {fields:#x};"


def wgmma_probe(form: Form, variant: str, descriptors: list[str], kib: int, options: str, tiles: int) -> Probe:
    """Each thread puts its inputs b0 to b3 at another place in each 2 KiB of shared memory."""
    a_in_registers = form.operands[1].shape == "vector"
    sums = registers("d", form.operands[0].length)
    code = [
        f".shared .align 1024 .b8 tile[{kib * 1024}];",
        "mov.u32 base, tile; mov.u32 place, %tid.x; mov.u32 i, 0;",
        "fill: mad.lo.u32 t, i, 128, place; mad.lo.u32 t, t, 16, base; st.shared.v4.b32 [t], {b0, b1, b2, b3};",
        "mad.lo.u32 place, place, 5, 37; and.b32 place, place, 127;",
        f"add.u32 i, i, 1; setp.lt.u32 more, i, {kib // 2}; @more bra fill;",
        "fence.proxy.async; bar.sync 0;",
        *descriptors,
        *(metadata(form) if is_sparse(form) else []),
        "wgmma.fence.sync.aligned;",
        f"{form.name} {braced(sums)}, {braced(registers('a', 4)) if a_in_registers else 'da'}, db, {options};",
        "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;",
    ]
    b_type = {"f16": "f16x2", "bf16": "bf16x2", "tf32": "tf32", "e4m3": "e4m3x4", "e5m2": "e5m2x4"}.get(form.types[2])
    inputs = [f"{name}:{b_type or 'b32'}" for name in registers("b", 4)]
    inputs += (registers("a", 4) if a_in_registers else []) + (["m"] if is_sparse(form) else []) + sums
    settings = tile_settings(WARPGROUP, tiles) | {"in": ", ".join(inputs)}
    if len(sums) > 4:
        settings |= {"sample": "512", "keep": "0"}
    return Probe(f"{form.key} {variant}".strip(), code, settings)


def wgmma_options(form: Form, selector: int = 0, use_d: int = 1, scales: str = "1, 1", transposed: int = 0) -> str:
    options = ([f"meta, {selector}"] if is_sparse(form) else []) + [str(use_d)]
    options += [scales] if form.types[0] != "s32" else []
    if form.types[1] in ("f16", "bf16"):
        options += [str(transposed)] * (1 if form.operands[1].shape == "vector" else 2)
    return ", ".join(options)


def wgmma_layouts(form: Form) -> Iterator[Probe]:
    for transposed in (0, 1) if form.types[1] in ("f16", "bf16") else (0,):
        for swizzle, width in enumerate((0, 128, 64, 32)):
            for start, base_offset in ((0, 0), (32, 0), (384, 0), (384, 3)) if swizzle else ((48, 0),):
                descriptors = [
                    descriptor("da", 2048 + start, 1024, 2048, swizzle, base_offset),
                    descriptor("db", start, 2048, 1024, swizzle, base_offset),
                ]
                variant = f"swizzle {width} start {start} base {base_offset}{' transposed' * transposed}"
                yield wgmma_probe(form, variant, descriptors, 24, wgmma_options(form, transposed=transposed), 32)


def instructions_to_record(n: int) -> int:
    """A wgmma wider than N = 8 counts as the 16 x 8 tiles that it is made of, four for each 8 columns."""
    if n == 8:
        return TILES
    needed = -(-TILES // (4 * n // 8))
    return 1 << (needed - 1).bit_length()


def wgmma(form: Form) -> Iterator[Probe]:
    if not form.has("mma_async"):
        return
    n = form.shape[1]
    block = 512 if is_sparse(form) else 256  # Eight rows of B.
    plain = [descriptor("db", 0, 128, block)]
    kib = max(2, -(-n // 8 * block // 2048) * 2)
    if form.operands[1].shape != "vector":
        if (
            n == 64
            and form.types[1] == form.types[2]
            and form.types[1] not in ("u8", "e5m2")
            and not form.has("satfinite")
        ):
            yield from wgmma_layouts(form)
        return
    yield wgmma_probe(form, "", plain, kib, wgmma_options(form), instructions_to_record(n))
    if n == 8:
        yield wgmma_probe(form, "without D", plain, kib, wgmma_options(form, use_d=0, scales="1, -1"), FEW_TILES * 16)
        if form.types[0] != "s32":
            yield wgmma_probe(form, "negated", plain, kib, wgmma_options(form, scales="-1, 1"), FEW_TILES)
        if is_sparse(form) and len(selectors(form)) > 1:
            yield wgmma_probe(form, "selector 1", plain, kib, wgmma_options(form, selector=1), FEW_TILES)
