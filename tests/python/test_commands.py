"""The command line must not give a wrong verdict, or destroy a file."""

import signal
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from conftest import command, is_refused, on_model, ptx_module

pytestmark = pytest.mark.usefixtures("in_empty_folder")


@pytest.mark.parametrize(
    "snippet, values, bits",
    [
        ("v_add_nc_u32 v10, v4 v5", ["v4=1", "v5=2"], 3),
        ("v_mov_b32 v10, v4; v_add_nc_u32 v10, v10, v10\n\n", ["v4=1"], 2),
        ("v_mov_b32 v10, v4\n/*/ v_add_nc_u32 v10, v10, v10 /* */", ["v4=1"], 1),
        ("add.u32 d, a, 1; .loc 1 2 3; add.u32 d, d, 1;", ["a=1"], 3),
        ('add.u32 d, a, 1; .pragma "nounroll"; add.u32 d, d, 1;', ["a=1"], 3),
    ],
)
def test_no_part_of_a_snippet_is_lost(snippet, values, bits):
    assert int(on_model("run", snippet, *values, "--format=hex").stdout, 16) == bits


def test_doubtful_snippets_and_values_are_refused():
    assert is_refused(on_model("run", 'add.u32 d, a, 1; .pragma "nounroll" add.u32 d, d, 1;', "a=1"), "expected")
    assert is_refused(on_model("run", "add.f64 d, a, a", "a=0f3f800000"), "32 bits")
    deep = ".loc " + ")" * 300_000 + "\nadd.u32 d, a, " + "(" * 300_000
    assert is_refused(on_model("run", "-", "a=1", input=deep), "nesting")


def test_an_included_file_is_read_afresh():
    for number in (1, 2):
        Path("i.s").write_text(f"v_mov_b32 v10, {number}\n")
        snippet = f'.INCLUDE "{Path("i.s").resolve()}"'
        assert (
            int(on_model("run", snippet, "--isa=amdgpu", "--in=v4", "--out=v10", "v4=0", "--format=hex").stdout)
            == number
        )


def test_one_part_merges_into_the_whole_report():
    pair = ("diff", "not.b16 d, a", "mov.b16 d, a", "--all")
    on_model(*pair, "--shard=1/1", "-o", "part.json")
    merged = command("merge", "part.json")
    assert (merged.returncode, merged.stdout) == (1, on_model(*pair).stdout)
    Path("part.json").write_text(Path("part.json").read_text().replace('"name": "a"', '"name": "=1+1"'))
    assert is_refused(command("merge", "part.json", "--format=csv"), "operand's name")


def test_parts_of_two_functions_do_not_merge():
    Path("m.c").write_text(
        "unsigned short f(unsigned short a) { return ~a; } unsigned short g(unsigned short a) { return a; }"
    )
    for part, name in enumerate("fg", 1):
        on_model("diff", "not.b16 d, a", f"--host=m.c:{name}", "--all", f"--shard={part}/2", "-o", f"{name}.json")
    assert is_refused(command("merge", "f.json", "g.json"), "snippet_sha256")


@pytest.mark.parametrize("setting", ["round = zero", "wave64 = 1"])
def test_a_suite_has_no_mode_that_would_be_ignored(setting):
    Path("my.suite").write_text(f"[add]\ncode = add.f32 d, a, b\n{setting}\n")
    assert is_refused(on_model("record", "my.suite", "-o", "my.recording"), "ptx does not take")


def test_compare_does_not_pass_on_what_it_left_out():
    for side in "xy":
        Path(side, "inner").mkdir(parents=True)
        Path(side, "same").write_text("same")
        Path(side, "inner/other").write_text(side * 4)
    assert is_refused(command("compare", "x", "y"), "inner")
    assert is_refused(command("compare", "x/inner/other", "y/inner/other", "--offset=4"), "no element")


def test_compare_pairs_inputs_by_name():
    on_model("run", "add.f32 d, a, b", "a=1", "b=2", "-o", "first.json")
    for values, status in [(["a=1", "b=2"], 0), (["a=2", "b=1"], 2)]:
        on_model("run", "add.f32 d, b, a", *values, "-o", "second.json")
        assert command("compare", "first.json", "second.json").returncode == status


@pytest.mark.parametrize(
    "contents, arguments",
    [
        ("1", ["run", "not.b32 d, a", "--rows=mine", "-o", "./mine"]),
        ("not.b32 d, a", ["diff", "not.b32 d, a", "@mine", "--edges", "-o", "mine"]),
        ("1", ["mma", "@mine", "1", "-o", "mine"]),
        ("[not]\ncode = not.b32 d, a", ["record", "mine", "-o", "mine", "--force"]),
        ("1", ["compare", "mine", "mine", "--plot=mine"]),
        (None, ["merge", "mine", "--plot=mine"]),
        (ptx_module(".entry k() {}"), ["inspect", "mine", "--receipt=mine"]),
    ],
)
def test_no_output_replaces_an_input(contents, arguments):
    contents = contents or on_model("diff", "neg.f32 d, a", "abs.f32 d, a", "--edges", "--shard=1/1").stdout
    Path("mine").write_text(contents)
    assert is_refused(command(*arguments), "is an input") and Path("mine").read_text() == contents


def test_capture_removes_only_captures_and_only_for_a_program_that_exists():
    Path("captures/old").mkdir(parents=True)
    for name in ("chunks.bin", "notes.txt"):
        Path("captures/old", name).touch()
    for program, left in [("./absent", ["chunks.bin", "notes.txt"]), ("true", ["notes.txt"])]:
        command("capture", "-o", "captures", "--force", "--", program)
        assert sorted(path.name for path in Path("captures/old").iterdir()) == left


def test_any_names_and_comments_give_valid_c_csv_and_svg():
    sides = [
        f"{name}.u16 ab, ab_, INT16_MAX; add.u16 ab_out, ab_out, ab; add.u16 ab_, ab, 1 // */ \\"
        for name in ("add", "sub")
    ]
    emit = ("diff", *sides, "--random=99", "--emit")
    header = on_model(*emit, "csv").stdout.splitlines()[0].split(",")
    assert len(set(header)) == len(header) > 3
    subprocess.run(["cc", "-xc", "-fsyntax-only", "-"], input=on_model(*emit, "c").stdout, text=True, check=True)
    on_model("diff", "rcp.rn.f32 d, a // \uffff<", "--exact=rcp", "--edges", "--plot=a.svg")
    ElementTree.parse("a.svg")


def test_no_command_is_offered_that_would_not_reproduce():
    done = on_model("diff", "mov.u32 t, %ctaid.x; add.u32 d, a, t", "mov.u32 d, a", "--random=1000")
    assert done.returncode == 1 and "assay run" not in done.stdout


def test_works_under_a_parent_that_ignores_its_children():
    def ignore():
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)

    assert on_model("diff", "neg.f32 d, a", "--exact=sqrt", "a=4", preexec_fn=ignore, timeout=60).returncode == 1
