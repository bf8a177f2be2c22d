"""The manual's Python, and the completion scripts."""

import doctest
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import PROGRAM, ROOT, tool

import assay

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


@pytest.mark.filterwarnings("ignore::assay.AssayWarning")
@pytest.mark.parametrize("page", [page for page in PAGES if "```pycon" in page.read_text()], ids=lambda page: page.name)
def test_examples_print_what_they_show(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    text = "\n".join(re.findall(r"```pycon\n(.*?)```", page.read_text(), re.S))
    examples = doctest.DocTestParser().get_doctest(text, {}, page.name, str(page), 0)
    outcome = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples)
    assert outcome.attempted > 0 and outcome.failed == 0


def test_the_first_commands_for_no_gpu_run(tmp_path):
    commands = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/guides/no-gpu.md").read_text(), re.S)[0]
    libraries = Path(tool("nvcc")).parents[1] / "lib"
    environment = {**os.environ, "PATH": f"{PROGRAM.parent}:{os.environ['PATH']}", "LIBRARY_PATH": str(libraries)}
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    done = subprocess.run(["sh", "-ec", commands], env=environment, capture_output=True, text=True, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, "passed\n"), done.stderr


def test_the_modules_example_does_too():
    assert tuple(doctest.testmod(assay)) == (0, 2)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]


COMPLETE = {
    "bash": """source <(assay completion bash); read -ra COMP_WORDS <<<"$LINE"; COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        _assay; echo "${COMPREPLY[@]}" """,
    "zsh": """compdef() { }; compadd() { echo ${(M)@:#$words[CURRENT]*} }; source <(assay completion zsh)
        words=(${=LINE}); CURRENT=$#words; _assay""",
    "fish": "assay completion fish | source; complete -C $LINE | string split -f1 \\t",
}


@pytest.mark.parametrize("shell", COMPLETE)
@pytest.mark.parametrize(
    "line, offers",
    [
        ("assay di", ["diff"]),
        ("assay diff x --ul", ["--ulp"]),
        ("assay run --format js", ["json"]),
        ("assay run -d mo", ["model"]),
    ],
)
def test_shells_complete(shell, line, offers, tmp_path):
    if not shutil.which(shell):
        pytest.skip(f"there is no {shell}")
    environment = {"PATH": f"{PROGRAM.parent}:{os.environ['PATH']}", "LINE": line, "HOME": str(tmp_path)}
    done = subprocess.run([shell, "-c", COMPLETE[shell]], env=environment, capture_output=True, text=True, cwd=tmp_path)
    assert (done.stdout.split(), done.stderr) == (offers, "")
