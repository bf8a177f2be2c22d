"""What the build's own checks promise: the layers, and a fingerprint that follows the model."""

import re
import shutil
import subprocess

import pytest
from conftest import ROOT


@pytest.fixture
def copy(tmp_path):
    for folder in ("src", "include"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    (tmp_path / "data").mkdir()
    for name in ("hopper", "sass"):
        (tmp_path / "data" / f"{name}.evidence").touch()
    return tmp_path


def run_script(name, **settings):
    defined = [f"-D{key.upper()}={value}" for key, value in settings.items()]
    return subprocess.run(["cmake", *defined, "-P", ROOT / "cmake" / name], capture_output=True, text=True)


def append(path, text):
    path.write_text(path.read_text() + text)


def fingerprints(root, options=""):
    run_script("EmbedEvidence.cmake", root=root, output=root / "out", options=options)
    return dict(re.findall(r'\{"(\w+)", "(\w+)"\}', (root / "out").read_text()))


def files_under(*folders):
    return [path for folder in folders for path in (ROOT / "src" / folder).rglob("*.?pp")]


def test_the_build_refuses_an_include_from_above(copy):
    assert run_script("CheckLayers.cmake", sources=copy / "src").returncode == 0
    append(copy / "src/jobs/run/run_rows.cpp", '#include "lang/ptx/form.hpp"\n')
    done = run_script("CheckLayers.cmake", sources=copy / "src")
    assert done.returncode != 0 and "lang/ptx/form.hpp" in done.stderr


def test_a_change_to_the_engine_outdates_all_evidence(copy):
    before = fingerprints(copy)
    assert not set(before.values()) & set(fingerprints(copy, "-ffast-math").values())
    for names, outdated in (
        (("model/core/shortcuts", "model/core/barriers", "support/simd"), set(before)),
        (("model/ptx/lower", "lang/ptx/literal"), set(before) - {"sass"}),
        (("model/sass/linker", "model/sass/families/bits", "lang/sass/table", "lang/sass/decoder"), {"sass"}),
    ):
        for name in names:
            append(copy / "src" / f"{name}.cpp", "int changed;\n")
            after = fingerprints(copy)
            assert {subject for subject in before if after[subject] != before[subject]} == outdated, name
            before = after


def test_other_changes_outdate_only_what_they_touch(copy):
    before = fingerprints(copy)
    append(copy / "src/model/core/barriers.cpp", "\n// A comment.\n")
    append(copy / "src/number/sfu_tables.hpp", "int changed;\n")
    outdated = {subject for subject, hash in fingerprints(copy).items() if hash != before[subject]}
    assert outdated == {"special_function", "sass"}


def test_the_jobs_name_no_language_or_back_end():
    names = re.compile(r'ptx|sass|cuda|cubin|amd|rdna|hsa|vulkan|spir-?v|glsl|nvidia|d4r|\bpipe\b|"model', re.I)
    assert [
        (path.name, names.findall(path.read_text())) for path in files_under("jobs") if names.search(path.read_text())
    ] == []


def test_arithmetic_and_the_core_know_no_spelling():
    spelling = re.compile(
        r'ptx|rdna|\b(v|s|ds)_\w+_[biuf]\d+\b|\w\.(rn|ftz|sync|approx|sat|[usf]32)\b|"(ftz|sat)"', re.I
    )
    assert [path.name for path in files_under("number", "model/core") if spelling.search(path.read_text())] == []
