"""The reader of PTX agrees with ptxas on what is valid, and on what it means."""

import itertools
import random
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import command, is_refused, ptx_module, tool, write_fixture

import assay

pytestmark = pytest.mark.usefixtures("in_empty_folder")


def as_written(*arguments, **options):
    return command(*arguments, "--device=model:ptx", **options)


VARIABLES = ".global .u32 g[4] = {1, 2, 3, 4}; .shared .u32 s[4];"
REGISTERS = ".reg .pred p; .reg .b16 h; .reg .b32 r; .reg .f32 f; .reg .b64 d; .reg .f64 e; .reg .v2 .u16 v;"


def kernel(body, name="k", directives=""):
    return f".entry {name}(.param .u64 out) {directives} {{ {REGISTERS} ld.param.u64 d, [out]; {body} }}"


def words_after(text, count=1, device="model:ptx"):
    """What the module's kernel k leaves at its pointer."""
    assay.Fixture("k", [np.zeros(count, np.uint32)]).save("f")
    Path("k.ptx").write_text(ptx_module(text))
    assay.replay("f", module="k.ptx", output_dir="out", iterations=1, device=device)
    return np.fromfile("out/alloc-0.bin", np.uint32).tolist()


@pytest.mark.parametrize(
    "body, word",
    [
        ("mov.b32 r, 0x00050009; mov.b32 v, r; add.u16 h, v.x, v.g; cvt.u32.u16 r, h;", 14),
        ("mov.u32 r, 40; st.global.u32 [d], r + 2; ld.global.u32 r, [d];", 42),
        ("mov.u32 r, 5; mul.lo.u32 r, r + 2 * 3, r + -1;", 44),
        ("mov.u32 r, 65535; cvt.u32.u16 r, r + 3;", 2),
        ("ld.global.u32 r, g[2];", 3),
        (".reg .b64 at; mov.u64 at, g[1]; ld.global.u32 r, [at];", 2),
        ("mov.u32 r, (1 < 2) ? 3 : 4;", 3),
        ("mov.u32 r, 7; { mov.u32 r, 8; .reg .b32 r; mov.u32 r, 9; }", 8),
        ("mov.f64 e, 0f3fc00000; mov.b64 {r, _}, e;", 0x3FC00000),
        ("mov.f32 f, 0dfff4000020000000; mov.b32 r, f;", 0xFFE00001),
        (
            ".reg .b64 a, b; createpolicy.fractional.L2::evict_last.b64 a;"
            "mov.b64 b, a; ld.L2::cache_hint.u32 r, g[3], b;",
            4,
        ),
    ],
)
def test_statements(device, body, word):
    assert words_after(VARIABLES + kernel(body + "st.global.u32 [d], r;"), device=device) == [word]


def test_a_function_takes_and_gives_vectors(device):
    swap = ".func (.reg .v2 .u16 y) swap(.reg .v2 .u16 x) { mov.u16 y.x, x.y; mov.u16 y.y, x.x; ret; }"
    body = "mov.b32 r, 0x00050009; mov.b32 v, r; call (v), swap, (v); mov.b32 r, v; st.global.u32 [d], r;"
    assert words_after(swap + kernel(body), device=device) == [0x00090005]


def test_short_initial_values_are_packed_into_the_whole_array(device):
    array = ".global .u32 a[][2] = {{1}, {2, 3}, {4}};"
    body = "".join(f"ld.global.u32 r, a[{index}]; st.global.u32 [d + {4 * index}], r;" for index in range(6))
    assert words_after(array + kernel(body), 6, device) == [1, 2, 3, 4, 0, 0]


def test_an_address_may_be_packed_byte_by_byte(device):
    packed = ", ".join(f"0xff{'00' * byte}(generic(g) + 4)" for byte in range(8))
    body = ".reg .b64 at; ld.global.u64 at, [bytes]; ld.u32 r, [at]; st.global.u32 [d], r;"
    assert words_after(f"{VARIABLES} .global .align 8 .u8 bytes[8] = {{{packed}}};" + kernel(body), device=device) == [
        2
    ]


@pytest.mark.parametrize(
    "text, status, words",
    [
        (kernel("createpolicy.fractional.L2::evict_last.b64 e; st.global.b64 [d], e;"), 4, "createpolicy"),
        (kernel("setmaxnreg.nonsense;"), 4, "setmaxnreg"),
        (kernel("prefetchu.foo [d];"), 4, "prefetchu"),
        (kernel("", directives=".reqnctapercluster 2, 1, 1"), 2, "clusters of 2"),
        (kernel("", directives=".nonsense 3"), 4, ".nonsense"),
        (kernel("mov.u64 d, %current_graph_exec;"), 4, "%current_graph_exec"),
        (".extern .global .u32 x;" + kernel("ld.global.u32 r, [x];"), 4, "another module"),
        (
            ".shared .b64 m;"
            + kernel(
                "mbarrier.init.shared.b64 [m], 1; mbarrier.inval.shared.b64 [m]; mbarrier.arrive.shared.b64 _, [m];"
            ),
            3,
            "invalidated",
        ),
    ],
)
def test_nothing_is_dropped(text, status, words):
    write_fixture("f", words=(0, 0))
    Path("k.ptx").write_text(ptx_module(text))
    assert is_refused(as_written("replay", "f", "--module=k.ptx"), words, status)


@pytest.mark.parametrize("old, new", [("sm_90a", "sm_120a"), ("sm_90a", "sm_100"), ("8.7", "9.9")])
def test_a_module_for_a_later_chip_is_refused(old, new):
    write_fixture("f")
    Path("k.ptx").write_text(ptx_module(kernel("")).replace(old, new))
    assert is_refused(as_written("replay", "f", "--module=k.ptx"), new, 4)


@pytest.mark.parametrize(
    "snippet", ["mov.u64 d, %current_graph_exec", "mov.u32 d, %laneID", ".reg .b32 d; mov.u32 d, %future"]
)
def test_a_special_register_is_no_input(snippet):
    assert is_refused(as_written("run", snippet, "--random=1"), "special register", 4)


def random_expression(rng, depth):
    if depth == 0:
        return rng.choice(["0", "1", "3", "-7", "64", "5U", "0x8000000000000000", "017", "0b11", "WARP_SZ"])
    a, b, c = (random_expression(rng, rng.randrange(depth)) for _ in range(3))
    sign = rng.choice(["+", "-", "*", "<<", ">>", "<", ">", "<=", ">=", "==", "!=", "&", "|", "^", "&&", "||"])
    forms = [
        f"{a} {sign} {b}",
        f"({a} {sign} {b})",
        f"({a} ? {b} : {c})",
        f"!{a}",
        f"~{a}",
        f"(.s64)({a})",
        f"(.u64)({a})",
    ]
    return rng.choice([*forms, f"({a}) / (({b}) & 15 | 1)", f"({a}) % (({b}) & 15 | 1)"])


def test_constants_have_the_values_that_ptxas_gives_them():
    rng = random.Random(1)
    count = 1000
    # Shifting a value down shows whether it is signed.
    values = ", ".join(f"({random_expression(rng, 4)}) >> {index % 2 * 60}" for index in range(count))
    body = "".join(f"ld.global.b64 e, table[{index}]; st.global.b64 [d + {8 * index}], e;" for index in range(count))
    words = words_after(f".visible .global .s64 table[] = {{{values}}};" + kernel(body), 2 * count)
    subprocess.run([tool("ptxas"), "-arch=sm_90a", "k.ptx", "-o", "k.cubin"], check=True)
    assert np.uint32(words).tobytes() in Path("k.cubin").read_bytes()


# Each is a sound statement with one hole.
TEMPLATES = [
    "add.u32 r, r, {};", "add.u32 {}, r, r;", "add.u64 d, {}, d;", "add.f32 f, f, {};", "add.f64 e, {}, e;",
    "mov.b32 r, {};", "mov.u64 d, {};", "mov.f32 f, {};", "mov.b32 {}, r;", "mov.u16 h, {};", "cvt.u64.u32 d, {};",
    "setp.lt.s32 p, r, {};", "shl.b64 d, d, {};", "ld.global.u32 r, {};", "ld.shared.u32 r, {};", "ld.u32 {}, [d];",
    "st.global.u32 [d], {};", "st.global.v2.u16 [d], {};", "atom.global.add.u32 r, {}, 1;", "cvta.global.u64 d, {};",
    "cvta.to.global.u64 d, {};", "ld.global.L2::cache_hint.u32 r, [d], {};", "prefetchu.L1 {};", "pmevent {};",
    "setmaxnreg.inc.sync.aligned.u32 {};", "createpolicy.fractional.L2::evict_first.b64 d, {};",
]  # fmt: skip
OPERANDS = [
    "p", "h", "r", "f", "d", "e", "v", "v.x", "v.g", "v.z", "_", "r + 1", "d + -8", "f + 1", "-r", "!r", "g", "s",
    "g + 4", "g[1]", "s[1]", "g[r]", "[d]", "[d + 4]", "[g]", "[s + 4]", "[r]", "[16]", "{h, h}", "{r}", "{r, r}",
    "{h, 1}", "7", "32", "-1", "1 < 2", "1.5", "0f3f800000", "0d3ff0000000000000", "WARP_SZ", "%tid.x", "%tid",
    "%laneid", "%laneid.x", "%clock64", "%nonsense",
]  # fmt: skip
DECLARATIONS = [
    f".{space} {kind} a{shape}{values};"
    for space, kind, shape, values in itertools.product(
        ["reg", "local", "global"],
        [".u32", ".f32", ".bf16", ".pred", ".v2 .u32", ".v4 .f64"],
        ["", "[2]", "[]", "[][2]"],
        ["", " = 1", " = 1.0", " = {1}", " = {1, 2, 3}", " = {{1}, {2, 3}}"],
    )
]


def test_the_reader_and_ptxas_accept_the_same_statements():
    statements = [template.replace("{}", operand) for template in TEMPLATES for operand in OPERANDS] + DECLARATIONS
    ptxas = tool("ptxas")
    write_fixture("f")
    disagreements = []
    for statement in statements:
        Path("k.ptx").write_text(ptx_module(VARIABLES + kernel(f"ret; {statement}")))
        theirs = subprocess.run(
            [ptxas, "-arch=sm_90a", "-O0", "k.ptx", "-o", "k.cubin"], capture_output=True, text=True, timeout=20
        )
        ours = as_written("replay", "f", "--module=k.ptx", "--iterations=1")
        if ours.returncode != 4 and (ours.returncode == 0) != (theirs.returncode == 0):
            disagreements.append(
                f"{statement}  {re.sub('.*: ', '', ours.stderr if ours.returncode else theirs.stderr)}"
            )
    assert not disagreements, "".join(disagreements)
