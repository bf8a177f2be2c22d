"""Runs clang-tidy on all C++ sources of a build folder that was configured with ASSAY_UNITY off.

Reading headers takes most of its time, so the files of a folder are joined and checked as one. They are pasted, not
included, as some checks look only at the main file. A file is also checked by itself, which finds a missing include,
if it has changed since the commit before last, or if its folder fails.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CLANG_TIDY = "clang-tidy-22"
MOST_CHANGED_FILES = 20


@dataclass(frozen=True)
class Source:
    path: Path
    target: str
    options: tuple[str, ...]


def read_sources(build: Path) -> list[Source]:
    sources = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        path = Path(entry["file"])
        _compiler, *options, _output_flag, output, _compile_flag, _path = shlex.split(entry["command"])
        if not path.relative_to(ROOT).parts[0].startswith((".", build.name)):
            sources[path] = Source(path, output.partition(".dir/")[0], tuple(options))
    return list(sources.values())


def git_files(*arguments: str) -> set[Path]:
    listed = subprocess.run(["git", *arguments], cwd=ROOT, capture_output=True, text=True).stdout
    return {ROOT / name for name in listed.splitlines()}


def complaints_about(path: Path, options: tuple[str, ...]) -> str:
    command = [CLANG_TIDY, "--quiet", f"--config-file={ROOT / '.clang-tidy'}", str(path), "--", *options]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    return "" if done.returncode == 0 else f"{path}:\n{done.stdout}"


def check(group: list[Source], build: Path) -> str:
    first = group[0]
    if len(group) == 1:
        return complaints_about(first.path, first.options)
    joined = build / "joined" / first.path.relative_to(ROOT)
    joined.parent.mkdir(parents=True, exist_ok=True)
    joined.write_text("".join(source.path.read_text() for source in group))
    together = complaints_about(joined, (*first.options, "-iquote", str(first.path.parent)))
    if not together:
        return ""
    return "".join(complaints_about(source.path, source.options) for source in group) or together


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("--each", action="store_true", help="check every file by itself")
    arguments = parser.parse_args()
    build = arguments.build.resolve()
    sources = read_sources(build)

    groups = [[source] for source in sources]
    if not arguments.each:
        folders = defaultdict(list)
        for source in sources:
            folders[source.target, source.options, source.path.parent].append(source)
        changed = git_files("diff", "--name-only", "HEAD~") | git_files("ls-files", "--others", "--exclude-standard")
        alone = [group for group in groups if group[0].path in changed][:MOST_CHANGED_FILES]
        groups = sorted(folders.values(), key=len, reverse=True) + alone

    # What no target builds, such as the project that tests the packages.
    unbuilt = git_files("ls-files", "*.cpp") - {source.path for source in sources}
    groups += [[Source(path, "", ("-std=c++20", f"-I{ROOT / 'include'}"))] for path in unbuilt if path.exists()]

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        complaints = "".join(pool.map(lambda group: check(group, build), groups))
    print(complaints, end="")
    sys.exit(1 if complaints else 0)


if __name__ == "__main__":
    main()
