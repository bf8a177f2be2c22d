"""`hunt`, with the compiler that ./dev installs."""

import json
import os
import shlex

from conftest import command, is_refused, on_model

import assay


def test_a_short_hunt_finds_and_shrinks_the_lost_overflow():
    found = assay.hunt(1000, seed=5, device="model")
    assert found.document["programs"] == 1000 and not found.document["warnings"]
    # On an H100, the negation of -32768 is 32768 to whatever widens it.
    (negation,) = [one for one in found if one["program"].split()[0] in ("neg.s16", "abs.s16")]
    assert negation["instructions"] == 2 and negation["inputs"]["a"] == "8000" and "EXIT" in negation["machine_code"]
    for finding in found:
        assert finding["expected"] != finding["compiled"] and finding["command"] in found.text
        assert command(*shlex.split(finding["command"])[1:]).returncode == 1


def test_shards_and_threads_change_nothing():
    def report(*flags, threads="2"):
        done = on_model("hunt", "--programs=300", "--format=json", *flags, env={**os.environ, "ASSAY_THREADS": threads})
        assert done.returncode == (1 if json.loads(done.stdout)["findings"] else 0)
        return json.loads(done.stdout)

    whole = report()
    assert whole["different"] > 0 and whole == report(threads="1")
    parts = [report(f"--shard={part}/2") for part in (1, 2)]
    assert [sum(part[key] for part in parts) for key in ("programs", "different")] == [300, whole["different"]]
    assert len(os.listdir(os.environ["ASSAY_CACHE"])) <= 1  # The version of the compiler.


def test_a_device_with_no_compiler_is_refused():
    assert is_refused(command("hunt", "-d", "model:ptx"), "-d model", 4)
