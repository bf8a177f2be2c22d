import json
from xml.etree import ElementTree

import numpy as np
import pytest
from conftest import SERVED, command

import assay

MIN = "min.f32 d, a, b"


def test_gives_the_commands_report(device):
    pair = ("div.full.f32 d, a, b", "div.rn.f32 d, a, b")
    found = assay.diff(*pair, all=True, ranges={"a": (64, 128)}, b=33, device=device)
    printed = command("diff", *pair, "--all", "--range=a=64:128", "b=33", "-d", device.name, "--format=json")
    assert found.report == json.loads(printed.stdout)
    assert (found.inputs, found.different, found.exhaustive, found.same) == (2**23 + 1, 3_308_813, True, False)
    assert "<code>3ff83e10</code>" in found._repr_html_()
    with pytest.raises(TypeError, match="same"):
        bool(found)


def test_compares_two_devices_on_arrays(device):
    found = assay.diff("ex2.approx.f32 d, a", a=np.linspace(-9, 9, 5000), device=device, device_b=SERVED)
    assert (found.inputs, found.same) == (5000, True)
    assert found.report["receipts"]["b"]["device"].startswith("exec:")


def test_finds_the_one_input_that_a_function_gets_wrong(device):
    def nearly(a):
        return np.where(a == 0xABCDE, a, ~a)

    found = assay.diff("not.b32 d, a", nearly, all=True, ranges={"a": (0, 2**22 - 1)}, device=device)
    assert (found.inputs, found.different, found.examples[0]["inputs"]) == (2**22, 1, {"a": "000abcde"})
    assert found.report["receipts"]["b"]["name"] == "nearly"
    assert "0x000abcde" in found.cases("c")


def test_takes_a_ufunc_and_several_outputs():
    assert assay.diff("sqrt.rn.f32 d, a", np.sqrt, random=100_000, nan="any", device="model").same
    both = "add.u32 d, a, b; setp.lt.u32 p, a, b"
    assert assay.diff(both, lambda a, b: (a + b, a < b), edges=True, device="model").same
    assert not assay.diff(both, lambda a, b: (a + b, a <= b), edges=True, device="model").same


@pytest.mark.parametrize(
    "function, error, words",
    [
        (lambda a, b: 1 // 0, ZeroDivisionError, "zero"),
        (lambda a, b: a[:2], assay.BadInputError, "one a row"),
        (lambda a, b: (a, b), assay.BadInputError, "2 arrays"),
        (lambda a, b: None, assay.BadInputError, "NoneType"),
    ],
)
def test_reports_a_function_that_fails(function, error, words):
    with pytest.raises(error, match=words):
        assay.diff(MIN, function, random=1_000_000, device="model")


def test_measures_against_the_true_value():
    found = assay.diff("rcp.rn.f32 d, a", exact="rcp", all=True, ranges={"a": (1, 1.1)}, device="model")
    assert found.same and ElementTree.fromstring(found.svg()).tag.endswith("svg")
    assert not assay.diff("rcp.rz.f32 d, a", exact="rcp", a=3, device="model").same


def test_runs_a_c_function_in_another_process(tmp_path):
    source = tmp_path / "mine.c"
    source.write_text(
        "unsigned mine(unsigned a, unsigned b) { if (a == 99) __builtin_trap(); return a + b + (a == 7); }"
    )
    add, host = "add.u32 d, a, b", f"{source}:mine"
    for inputs in ({"a": np.arange(50)}, {"all": True, "ranges": {"a": (0, 49)}}):
        found = assay.diff(add, host=host, b=1, device="model", **inputs)
        assert (found.inputs, [example["b"] for example in found.examples]) == (50, [{"d": "00000009"}])
    with pytest.raises(assay.FaultError, match="a=0x00000063"):
        assay.diff(add, host=host, a=99, b=1, device="model")


def test_needs_just_one_side_b():
    with pytest.raises(assay.BadInputError, match="no side B"):
        assay.diff(MIN, edges=True, device="model")
    with pytest.raises(assay.BadInputError, match="one of"):
        assay.diff(MIN, np.fmin, exact="add", edges=True, device="model")


def test_keeps_a_snippets_text_as_text():
    found = assay.diff("rcp.rz.f32 d, a // <script>&", exact="rcp", a=3, device="model")
    assert "<script>" not in found._repr_html_() and "&lt;script&gt;" in found._repr_html_()
    ElementTree.fromstring(found.svg())
