"""Instructions that involve memory or other threads, but for the tensor cores."""

from collections.abc import Iterator

from forms import Form

from .probe import Probe, braced, registers, tile_settings, written_as

FEWER = {"inputs": "random 2^20"}


def own_cell(space: str, name: str = "p") -> list[str]:
    """Points a 64-bit register at 16 bytes that belong to the thread. A launch has at most 65,536 rows."""
    sizes = {"shared": 128 * 16, "global": 65536 * 16, "local": 16}
    code = [f".{space} .align 16 .b8 {name}_cells[{sizes[space]}];", f"mov.u64 {name}, {name}_cells;"]
    if space == "local":
        return code
    code.append("mov.u32 row, %tid.x;")
    if space == "global":
        code.append("mov.u32 group, %ctaid.x; mad.lo.u32 row, group, 128, row;")
    return [*code, f"mad.wide.u32 {name}, row, 16, {name};"]


def spaces_of(form: Form) -> Iterator[tuple[str, str, list[str]]]:
    """For each space that the form can reach: the probe's name, the space, and code that leaves its address in q."""
    named = [space for space in ("global", "shared", "local") if form.has(space)]
    only_global = form.opcode == "ldu" or (form.family == "atomic" and form.has("v2", "v4", "v8"))
    for space in named or (["global"] if only_global else ["global", "shared"]):
        address = "mov.b64 q, p;" if named else f"cvta.{space}.u64 q, p;"
        yield form.key if named else f"{form.key} in {space}", space, [*own_cell(space), address]


def for_every_low_byte(step: list[str], results: list[str]) -> list[str]:
    """Runs `step` for each b0 that has the input `high` as its high byte, and folds the 16-bit results into sum."""
    return [
        "mov.b32 sum, 0; shl.b32 operand, high, 8; add.u32 end, operand, 256;",
        "next: cvt.u16.u32 b0, operand;",
        *step,
        f"mov.b32 word, {{{results[0]}, {results[-1]}}}; mad.lo.u32 sum, sum, 0x2c1b3c6d, word;",
        "shf.l.wrap.b32 sum, sum, sum, 13; add.u32 operand, operand, 1; "
        "setp.ne.u32 more, operand, end; @more bra next;",
    ]


def atomic(form: Form) -> Iterator[Probe]:
    data = form.operands[-1]
    old, given, after = (registers(stem, data.length) for stem in "abe")
    cell_type = f"{f'v{data.length}.' if data.length in (2, 4) else ''}b{data.bits}"
    operands = ["[q]", written_as(data, "b") if data.shape == "vector" else "b0", *(["c"] if form.has("cas") else [])]
    results = registers("d", data.length) if form.opcode == "atom" else []
    if results:
        operands.insert(0, braced(results) if data.shape == "vector" else "d0")
    parts = [(0, slice(0, 8))] if data.length < 8 else [(0, slice(0, 4)), (8, slice(4, 8))]
    cell_type = "v4.b16" if data.length == 8 else cell_type
    for name, space, code in spaces_of(form):
        step = [f"st.{space}.{cell_type} [p + {offset}], {braced(old[part])};" for offset, part in parts]
        step.append(f"{form.name} {', '.join(operands)};")
        step += [f"ld.{space}.{cell_type} {braced(after[part])}, [p + {offset}];" for offset, part in parts]
        inputs = [f"{register}:{data.type}" for register in old + given] + (["c"] if form.has("cas") else [])
        yield Probe(name, code + step, {"in": ", ".join(inputs), "out": ", ".join(results + after)})
        if data.bits * data.length == 16 and not form.has("cas"):
            settings = {"in": f"a0:{data.type}, high", "out": "sum", "inputs": "all", "range": "high=0:255"}
            yield Probe(f"{name} on every pair", code + for_every_low_byte(step, results + after), settings)


def load_or_store(form: Form) -> Iterator[Probe]:
    data = form.operands[1 if form.opcode == "st" else 0]
    if form.has("const", "param", "param::entry") or form.opcode == "ldu" or data.bits * data.length > 128:
        return
    values = registers("v", data.length)
    for name, space, code in spaces_of(form):
        code.append(f"st.volatile.{space}.v2.b64 [p], {{x, y}};".replace("volatile.local", "local"))
        if form.opcode == "st":
            code += [f"{form.name} [q], {braced(values)};", f"ld.{space}.v2.b64 {{d, e}}, [p];"]
        else:
            wider = "b64" if data.bits == 64 else "b32"
            code += [f".reg .{wider} {', '.join(values)};", f"{form.name} {braced(values)}, [q];"]
        yield Probe(name, code, dict(FEWER))


def asynchronous_copies(form: Form) -> Iterator[Probe]:
    ignores = form.operands[-1].type == "pred"
    for size in (4, 8, 16):
        code = [*own_cell("global", "from"), *own_cell("shared", "to")]
        code += ["st.global.v2.b64 [from], {x, y};", "st.shared.v2.b64 [to], {y, x};", "membar.gl;"]
        code.append("setp.gt.u32 n, a, 7;" if ignores else f"rem.u32 n, a, {size + 1};")
        code += [f"cp.async.ca.shared.global [to], [from], {size}, n;", "cp.async.wait_all;"]
        code.append("ld.shared.v2.b64 {d, e}, [to];")
        yield Probe(f"{form.key} {size} {'or nothing' if ignores else 'or fewer'}", code)


def memory(form: Form) -> Iterator[Probe]:
    if form.opcode in ("ld", "ldu", "st"):
        yield from load_or_store(form)
    elif form.opcode == "cp" and len(form.operands) > 1:
        yield from asynchronous_copies(form)


def warp(form: Form) -> Iterator[Probe]:
    if form.opcode in ("activemask", "bar"):
        return
    operands = ["d|p" if form.operands[0].paired else "d", *"abc"[: len(form.operands) - 2]]
    instruction = f"{form.name} {', '.join(operands)}"
    yield Probe(form.key, [f"{instruction}, -1;"])
    # The lanes split in two sets, and a shuffle reads only from its own.
    code = ["vote.sync.ballot.b32 members, side, -1;", "@!side not.b32 members, members;"]
    if form.opcode == "shfl":
        code = ["mov.u32 lane, %laneid;", "setp.lt.u32 side, lane, 16;", *code, "or.b32 c, c, 0x1000;"]
        code += ["and.b32 b, b, 15;"] + (["and.b32 c, c, 0x1f0f;"] if form.has("bfly") else [])
    yield Probe(f"{form.key} in two sets", [*code, f"{instruction}, members;"], dict(FEWER))


def barrier(form: Form) -> Iterator[Probe]:
    exchange = [*own_cell("shared"), "st.shared.b32 [p], a;", "xor.b32 row, row, 32;", "mov.u64 p, p_cells;"]
    exchange += ["mad.wide.u32 p, row, 16, p;", "shr.u32 pair, row, 6;"]
    if form.has("red"):
        counted = len(form.operands) == 4
        code = ["mov.u32 pair, %tid.x;", "shr.u32 pair, pair, 6;"] if counted else []
        code.append(f"{form.name} d, {'pair, 64' if counted else '0'}, !a;")
        yield Probe(form.key + (" in pairs of warps" if counted else ""), code)
    elif form.has("sync"):
        yield Probe(form.key, [*exchange, f"{form.name} pair, 64;", "ld.shared.b32 d, [p];"])
    else:
        roles = ["and.b32 odd, row, 32;", "setp.ne.u32 reads, odd, 0;", f"@!reads {form.name} pair, 64;"]
        yield Probe(form.key, [*exchange, *roles, "@reads bar.sync pair, 64;", "@reads ld.shared.b32 d, [p];"])


def filled_tile(words: int) -> list[str]:
    """Shared memory that each thread of a warp fills with `words` words made from x, with its address in p."""
    return [
        f".shared .align 128 .b8 tile[{32 * 4 * words}];",
        "mov.u64 p, tile; mov.u32 lane, %tid.x; mad.wide.u32 own, lane, 4, p;",
        "mov.b32 word, x; mov.u32 i, 0; mov.b64 q, own;",
        "fill: st.shared.b32 [q], word; mad.lo.u32 word, word, 0x2c1b3c6d, lane; add.u64 q, q, 128;",
        f"add.u32 i, i, 1; setp.lt.u32 more, i, {words}; @more bra fill;",
        "bar.sync 0;",
    ]


def hashed_tile(words: int) -> list[str]:
    """Folds the thread's words of the tile into d."""
    return [
        "bar.sync 0; mov.b32 d, 0; mov.u32 i, 0; mov.b64 q, own;",
        "fold: ld.shared.b32 word, [q]; mad.lo.u32 d, d, 0x2c1b3c6d, word; add.u64 q, q, 128;",
        f"add.u32 i, i, 1; setp.lt.u32 more, i, {words}; @more bra fold;",
    ]


def matrix_move(form: Form) -> Iterator[Probe]:
    if form.opcode == "movmatrix":
        yield Probe(form.key, [f"{form.name} d, a;"], tile_settings(32))
        return
    code = [*filled_tile(4), "mul.lo.u32 i, lane, 13; and.b32 i, i, 31; mad.wide.u32 p, i, 16, p;"]
    code += [] if form.has("shared") else ["cvta.shared.u64 p, p;"]
    if form.opcode == "ldmatrix":
        code.append(f"{form.name} {written_as(form.operands[0], 'd')}, [p];")
        yield Probe(form.key, code, tile_settings(32))
    else:
        code += [f"{form.name} [p], {written_as(form.operands[1], 'a')};", *hashed_tile(4)]
        yield Probe(form.key, code, tile_settings(32) | {"out": "d"})


def mbarrier(form: Form) -> Iterator[Probe]:
    """Each thread takes a barrier of its own through the form, then sees how many more arrivals end the phase."""
    space = ".shared" if form.has("shared") else ""
    start = [*own_cell("shared"), "mov.b64 q, p;" if space else "cvta.shared.u64 q, p;"]
    start += ["and.b32 n, a, 3; add.u32 expected, n, 3; and.b32 bytes, b, 0x70; add.u32 n, n, 1;"]
    start += [f"mbarrier.init{space}.b64 [q], expected;"]
    arrive = "mbarrier.arrive.shared.b64"
    if form.has("noComplete", "pending_count"):
        name = form.name if form.has("noComplete") else "mbarrier.arrive.noComplete.b64"
        body = [f"{name} state, [q], n;", "mbarrier.pending_count.b64 e, state;"]
    elif form.has("test_wait", "try_wait"):
        body = [f"{arrive} state, [p], 2;", f"setp.gt.u32 on, a, b; add.u32 n, n, 0; @on {arrive} _, [p], n;"]
        body += ["and.b32 parity, b, 1;", f"@on {form.name} e, [q], {'0' if form.has('parity') else 'state'};"]
        body += ["mbarrier.test_wait.parity.shared.b64 f, [p], parity;"]
    elif form.has("expect_tx", "complete_tx"):
        body = [f"{form.name} {'_, ' if form.has('arrive', 'arrive_drop') else ''}[q], bytes;"]
        body += [f"mbarrier.{'expect' if form.has('complete_tx') else 'complete'}_tx.shared.b64 [p], bytes;"]
    elif form.opcode == "cp" or form.has("inval"):
        return
    else:
        body = [] if form.has("init") else [f"{form.name} _, [q], n;"]
    finish = [f"{arrive} _, [p]; mbarrier.test_wait.parity.shared.b64 d{index}, [p], 0;" for index in range(9)]
    yield Probe(form.key, start + body + finish, dict(FEWER))
