"""Files as editors, spreadsheets and web pages leave them must give the clean file's answer."""

import json

import numpy as np
import pytest
from conftest import ROOT, SCALE, command

import assay

ENCODINGS = {
    "plain": str.encode,
    "mark": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "notepad": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "big-endian": lambda text: ("\ufeff" + text).encode("utf-16-be"),
}
TABLES = {
    "clean": "a,b\n1.5,-2\n1,0.25\n",
    "quotes": '"a","b"\n"1.5","-2"\n"1","0.25"\n',
    "empty rows": "\na,b\n,\n1.5,-2\n\n1,0.25\n,\n",
    "title": "Cases for the adder\n\nA,B\n1.5,-2\n1,0.25",
    "title with numbers": "Report 2024,\na,b\n1.5,-2\n1,0.25\n",
    "decimal commas": "a;b\n1,5;-2\n1;0,25\n",
    "spellings": "a\tb\n1.5f\t\u22122.0\n1E+00\t+.25\n",
}


@pytest.fixture(params=ENCODINGS.values(), ids=ENCODINGS)
def save(request, tmp_path):
    def write(name, text):
        (tmp_path / name).write_bytes(request.param(text))
        return tmp_path / name

    return write


@pytest.mark.parametrize("text", [*TABLES.values(), "B,note,A\n-2,x,1.5\n0.25,y,1\n"], ids=[*TABLES, "order"])
def test_rows(save, text):
    assert assay.run("sub.f32 d, a, b", rows=save("rows.csv", text), device="model")["d"].tolist() == [3.5, 0.75]


@pytest.mark.parametrize(
    "text",
    [
        "row id,a,b,note\n1,20,300,4000\n",
        "name,a,b,expected\ncase 7,20,300\n",
        "id\ta\tb\texpected\n\t20\t300\t320\n",
        "id\t\ta\tb\n7\t\t\t20\t300\n",
        "a;b;the sum\n20,0;300;320,0\n",
        "a,b,note\n20 300 x\n",
    ],
)
def test_other_columns_shift_nothing(save, text):
    assert assay.run("add.f32 d, a, b", rows=save("rows.csv", text), device="model")["d"].tolist() == [320]


@pytest.mark.parametrize(
    "text, differences",
    [
        ("# b,a\n1,10\n", [9]),
        ("# Saved by a script\n# id b a\n7 1 10\n", [9]),
        ("# columns: b (f32), a (f32)\n1, 10\n", [9]),
        ("#,b,a\n1,1,10\n", [9]),
        ("# subtract b from a\n1 10\n", [-9]),
        ("# b,a\na,b\n1,10\n", [-9]),
        ("1.125;1\n0.5;1\n", [0.125, -0.5]),
        ("id,a,b\n#1,1,2\n2,3,5\n# that is all\n", [-1, -2]),
        ("id,a,b\ncase #1,1,2\n#N/A,3,5 # the last\n", [-1, -2]),
        ("a,b\n#1,2\n3,5# the last\n", [-2]),
        ('a,b,note\n1,2,"two lines\n3,4,more"\n5,7,5" pipe\n', [-1, -2]),
        ('note;a;b\n"say ""hi"";\n\n# twice";1,5;2\n', [-0.5]),
        ('1 2 # "open\n3 5\n', [-1, -2]),
    ],
)
def test_comments_and_quotes_hide_no_row_and_no_header(save, text, differences):
    assert assay.run("sub.f32 d, a, b", rows=save("rows.csv", text), device="model")["d"].tolist() == differences


@pytest.mark.parametrize(
    "text, cause",
    [
        ("3 1.#INF\n", "input b: '1.#INF'"),
        ("3;1,#INF\n", "line 1"),
        ("1;2\n#WERT!;4\n", "#WERT!"),
        ("# a b\n# b a\n1 2\n", "two orders"),
        ("b;a;note\n2,5;-3;x\n1.000;4;y\n", "line 3: .*'1.000' may mark decimals or thousands"),
        ("1.000;4\n", "'1.000' may mark"),
        ('a,b,note\n1,2,"open\n3,4,x\n', "line 2: a quote"),
        ('a,b,note\n1,2,"5 inch\n3,4,"7 inch\n', "line 2: a quote"),
    ],
)
def test_a_cell_is_not_cut_short(save, text, cause):
    with pytest.raises(assay.BadInputError, match=cause):
        assay.run("sub.f32 d, a, b", rows=save("rows.csv", text), device="model")


def test_utf_16_is_not_guessed_at(tmp_path):
    (tmp_path / "rows").write_bytes("1 2\n".encode("utf-16-le"))
    with pytest.raises(assay.BadInputError, match="byte-order mark"):
        assay.run("sub.f32 d, a, b", rows=tmp_path / "rows", device="model")


def test_a_record_may_have_titles_and_other_fields(tmp_path):
    others = [
        ("name", "U5"),
        ("when", "M8[s]"),
        ("it's \"", "S3"),
        ("z", "c8"),
        ("list", "i2", (3,)),
        ("inner", [("x", "u1")]),
    ]
    records = np.zeros(2, [*others, (("The first", "a"), "f4"), ("b", ">f8")])
    records["a"], records["b"] = [1, 2], [10, 30]
    np.save(tmp_path / "r.npy", records)
    assert assay.run("sub.f32 d, a, b", rows=tmp_path / "r.npy", device="model")["d"].tolist() == [-9, -28]
    with pytest.raises(assay.BadInputError, match="field 'name'"):
        assay.run("sub.f32 d, a, name", rows=tmp_path / "r.npy", device="model")


@pytest.mark.parametrize("given, wanted", [("f2", "f4"), ("f4", "f8"), ("f8", "f4"), ("f4", "f2")])
def test_a_nan_keeps_its_payload(tmp_path, given, wanted):
    nans = np.uint16([0x7E01, 0xFF55]).view("f2").astype(given)
    np.save(tmp_path / "r.npy", nans)
    bits = 8 * int(wanted[1])
    found = assay.run(f"mov.b{bits} d, a", rows=tmp_path / "r.npy", inputs=f"a:f{bits}", device="model")["d"]
    assert found.tobytes() == nans.astype(wanted).tobytes()


@pytest.mark.parametrize(
    "text, cause",
    [("1,2;3,4\n", "a row a line"), ("l.5,2\n3,4\n", "a title or a row"), ("about 1,2\n3,4\n", "a title or a row")],
)
def test_a_matrix_is_not_guessed_at(save, text, cause):
    with pytest.raises(assay.BadInputError, match=cause):
        assay.mma(save("a.txt", text), "1; 1", device="model")


@pytest.mark.filterwarnings("ignore:.*title or header")
@pytest.mark.parametrize("text", TABLES.values(), ids=TABLES)
def test_matrices(save, text):
    assert assay.mma(save("a.csv", text), "1 0; 0 1", device="model").d.tolist() == [[1.5, -2], [1, 0.25]]


@pytest.mark.parametrize(
    "text, cause",
    [("a\tb\n1,000\t2\n", "thousand"), ("a,b\n1,5,2,5\n", "line 2"), ("a value,b value,sum\n1,2,3\n", "line 2")],
)
def test_what_is_ambiguous_is_refused(save, text, cause):
    with pytest.raises(assay.BadInputError, match=cause):
        assay.run("sub.f32 d, a, b", rows=save("rows.csv", text), device="model")


@pytest.mark.parametrize(
    "text, inputs",
    [
        ("\u00a0\u00a0add.s32\u00a0d,\u2009a, \u22121;\u200b  // it\u2019s less\n\n", {"a": 5}),
        ("v_add_nc_u32\u00a0v10, \u20131, v4\n", {"v4": 5}),
    ],
)
def test_snippets_from_a_web_page(save, text, inputs):
    for snippet in (text, save("snippet.txt", text)):
        assert list(assay.run(snippet, inputs, device="model").values()) == [4]


def test_manifests_and_modules(save, tmp_path):
    assay.Fixture("scale", [np.uint32(3), np.uint32([5]), np.uint32([0])]).save(tmp_path / "f")
    save("f/manifest.txt", (tmp_path / "f/manifest.txt").read_text())
    assay.replay(tmp_path / "f", module=save("k.ptx", SCALE), output_dir=tmp_path / "out", device="model")
    assert np.fromfile(tmp_path / "out/alloc-1.bin", np.uint32).tolist() == [15]


def test_receipts_and_rules(save):
    def verdicts(receipt, rules):
        done = command("screen", "--rules", rules, receipt)
        assert done.returncode == 0, done.stderr
        analysis = json.loads(done.stdout)
        return analysis["compiled_resources"], [
            (rule["name"], rule["numbers"]) for rule in analysis["screening"]["rules"]
        ]

    clean = [ROOT / "examples/split-kv.receipt.json", ROOT / "examples/split-kv.rules"]
    assert verdicts(*(save(path.name, path.read_text()) for path in clean)) == verdicts(*clean)
