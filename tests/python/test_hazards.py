"""Hazards as users meet them: in whole programs, in snippets, and in reports."""

import json
import subprocess
import sysconfig
from pathlib import Path

import pytest
from conftest import PROGRAM, ROOT, command, is_refused, on_model

pytestmark = pytest.mark.usefixtures("in_empty_folder")

SOURCE = ROOT / "tests/programs/hazards.cu"
TOOLKIT = Path(sysconfig.get_path("purelib"), "nvidia/cu13")

FAULTS = {
    "race": """shared_reused barrier_in_some_warps global_within_block global_between_blocks flag_without_fence
               lock_without_acquire atomic_of_block_scope between_blocks_of_cluster in_diverged_warp
               leaves_before_arrival scatter_meets_itself""",
    "in-flight": """copy_not_awaited wait_a_group_short bulk_copy_not_awaited bulk_source_overwritten
                    map_changed_during_store map_changed_during_load operand_overwritten wait_of_other_warpgroup""",
    "proxy-fence": "no_proxy_fence fence_of_another_map",
    "unwritten": """unwritten_shared unwritten_local unwritten_device unwritten_counter unwritten_through_copy
                    lane_takes_no_part""",
    "stream-race": "kernels_on_two_streams branches_of_graph copy_on_other_stream",
}


def build(source, path):
    if not (TOOLKIT / "bin/nvcc").exists():
        pytest.skip("NVIDIA's compiler is not among this Python's packages")
    options = [
        "-L",
        TOOLKIT / "lib",
        "-std=c++20",
        "-w",
        "-lineinfo",
        "-gencode=arch=compute_90a,code=sm_90a",
        "-lcuda",
    ]
    subprocess.run([PROGRAM, "emulate", "--", TOOLKIT / "bin/nvcc", source, *options, "-o", path], check=True)
    return path


@pytest.fixture(scope="session")
def program(tmp_path_factory):
    return build(SOURCE, tmp_path_factory.mktemp("hazards") / "hazards")


def emulate(*program, options=()):
    done = command("emulate", "--report=report.json", *options, "--", *program)
    return done, json.loads(Path("report.json").read_text())


def line_with(text):
    (number,) = (number for number, line in enumerate(SOURCE.read_text().splitlines(), 1) if text in line)
    return number


@pytest.mark.parametrize("kind, name", [(kind, name) for kind, names in FAULTS.items() for name in names.split()])
def test_a_seeded_fault_is_found_and_the_program_goes_on(program, kind, name):
    done, report = emulate(program, "faulty", name)
    assert (done.returncode, done.stdout, report["program_status"]) == (3, f"{name} cudaSuccess\n", 0)
    assert {hazard["kind"] for hazard in report["hazards"]} == {kind}


def test_the_mended_twins_and_the_idioms_are_clean(program):
    done, report = emulate(program, "mended")
    assert (done.returncode, report["hazards"], done.stdout.count(" cudaSuccess\n")) == (0, [], 37)


def test_a_report_names_both_accesses_and_the_remedy(program):
    done, report = emulate(program, "faulty", "global_within_block")
    (hazard,) = report["hazards"]
    write, read = hazard["accesses"]
    assert (write["file"], write["line"]) == (str(SOURCE), line_with("in[threadIdx.x] *= 2"))
    assert read["line"] == line_with("= in[127 - threadIdx.x]")
    assert write["what"].startswith("thread 96 of group 0 writes") and write["what"].endswith("argument 0 + 384")
    assert read["what"].startswith("thread 31 of group 0 reads") and "__syncthreads" in hazard["remedy"]
    for text in (
        hazard["problem"],
        write["what"],
        f"hazards.cu:{read['line']}",
        hazard["remedy"],
        "(4 times)",
        "; 1 hazard",
    ):
        assert text in done.stderr


def test_a_pair_of_places_is_told_once_for_all_processes(program):
    once = f"{program} faulty global_within_block"
    done, report = emulate("sh", "-c", f"{once} & {once}; wait")
    assert done.stderr.count("hazard: ") == 1 and [hazard["count"] for hazard in report["hazards"]] == [8]


def test_sarif_has_the_lines_relative_to_the_working_directory(program, monkeypatch):
    sarif = Path("found.sarif").resolve()
    monkeypatch.chdir(ROOT)
    assert command("emulate", "--sarif", sarif, "--", program, "faulty", "global_within_block").returncode == 3
    (result,) = json.loads(sarif.read_text())["runs"][0]["results"]
    assert result["ruleId"] == "race" and result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "tests/programs/hazards.cu"},
        "region": {"startLine": line_with("= in[127 - threadIdx.x]")},
    }


@pytest.mark.parametrize("pattern, is_hidden", [("shared_reused", True), ("*_reused", True), ("shared", False)])
def test_ignore_passes_named_kernels_and_counts_them(program, pattern, is_hidden):
    done, report = emulate(program, "faulty", "shared_reused", options=["--ignore", pattern])
    assert (done.returncode, len(report["ignored_hazards"])) == ((0, 1) if is_hidden else (3, 0))
    assert ("--ignore hid 1 hazard" in done.stderr) == is_hidden


def test_unchecked_says_so(program):
    done, report = emulate(program, "faulty", options=["--unchecked"])
    assert (done.returncode, report["hazards"]) == (0, None) and "not checked for hazards" in done.stderr
    assert is_refused(command("emulate", "--unchecked", "--sarif=s", "--", "true"), "the checks are off")


@pytest.mark.parametrize("free", ["cudaFree(values)", "cudaFreeAsync(values, 0)"])
def test_memory_is_gone_once_it_is_freed(free):
    Path("p.cu").write_text(f"""
        __global__ void fill(int* values) {{ values[0] = 7; }}
        int main() {{
            int* values;
            cudaMallocAsync(&values, 4, 0);
            fill<<<1, 1>>>(values);
            {free};
            fill<<<1, 1>>>(values);
            cudaDeviceSynchronize();
        }}""")
    done, report = emulate(build("p.cu", Path("p").resolve()))
    assert done.returncode == 3 and [fault["count"] for fault in report["faults"]] == [1] and report["launches"] == 2


def test_atomics_race_with_a_fill_on_another_stream():
    Path("p.cu").write_text("""
        __device__ int total;
        __global__ void count() { atomicAdd(&total, 1); }
        int main() {
            void* address;
            cudaStream_t other;
            cudaGetSymbolAddress(&address, total);
            cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking);
            count<<<1, 1>>>();
            cudaMemsetAsync(address, 0, 4, other);
            cudaDeviceSynchronize();
        }""")
    done, report = emulate(build("p.cu", Path("p").resolve()))
    assert [hazard["kind"] for hazard in report["hazards"]] == ["stream-race"] and "total + 0" in done.stderr


@pytest.mark.parametrize("later_commands", [0, 2])
@pytest.mark.parametrize("word, status", [(37 * 5, 3), (37 * 5 + 1, 0)])
def test_scattered_stores_race_with_another_stream_by_the_word(later_commands, word, status):
    Path("p.cu").write_text(f"""
        #include <unistd.h>
        __device__ int values[2048];
        __global__ void scatter(int first) {{ values[first + 37 * threadIdx.x] = 1; }}
        int main() {{
            int* address;
            cudaStream_t other;
            cudaGetSymbolAddress((void**)&address, values);
            cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking);
            for (int first = 0; first <= {later_commands}; ++first) scatter<<<1, 32>>>(3 * first);
            usleep(200000);  // The kernels go first, and nothing tells the program so.
            cudaMemsetAsync(address + {word}, 0, 4, other);
            cudaDeviceSynchronize();
        }}""")
    done, report = emulate(build("p.cu", Path("p").resolve()))
    assert (done.returncode, f"values + {4 * word}" in done.stderr) == (status, status == 3)


RACE = ".shared .u32 slot; st.shared.u32 [slot], a; ld.volatile.shared.u32 d, [slot];"


def test_a_snippet_with_a_hazard_has_no_answer():
    arguments = ["run", RACE, "--in=a", "--out=d", "--group-size=64", "--range=a=1:64", "--all"]
    done = on_model(*arguments, "--sarif=found.sarif")
    assert is_refused(done, "hazard: two threads", 3) and "snippet, line 1" in done.stderr and done.stdout == ""
    assert json.loads(Path("found.sarif").read_text())["runs"][0]["results"]
    assert on_model(*arguments, "--unchecked").returncode == 0


def test_a_snippet_may_not_answer_with_what_was_never_written():
    done = on_model("run", ".shared .u32 slot; ld.volatile.shared.u32 d, [slot];", "--out=d")
    assert is_refused(done, "never written", 3)


@pytest.mark.parametrize(
    "target, wait, status",
    [
        # As in Composable Kernel's pull request 3103: this is lgkmcnt(0) up to gfx10, and lgkmcnt(7) on gfx11.
        ("gfx1030", "s_waitcnt 0xc07f", 0),
        ("gfx1100", "s_waitcnt 0xc07f", 3),
        ("gfx1100", "s_waitcnt lgkmcnt(1)", 0),
        ("gfx1100", "s_waitcnt lgkmcnt(2)", 3),
        ("gfx1100", "s_waitcnt vmcnt(0)", 3),
        ("gfx1201", "s_wait_dscnt 1", 0),
        ("gfx1201", "s_wait_loadcnt 0", 3),
    ],
)
def test_amds_results_need_their_wait(target, wait, status):
    code = f"ds_write_b32 v1, v4\nds_read_b32 v8, v1\nds_read_b32 v9, v1\n{wait}\nv_add_nc_u32 v10, 1, v8"
    done = command("run", code, "--in=v4", "--out=v10", "v4=5", f"--device=model:{target}")
    assert (done.returncode, "a register is used" in done.stderr) == (status, status == 3)


@pytest.mark.parametrize("barrier, status", [("s_waitcnt lgkmcnt(0)\ns_barrier", 0), ("", 3)])
def test_amds_waves_need_a_barrier(barrier, status):
    code = f"""v_lshlrev_b32 v8, 2, v0\nds_store_b32 v8, v4\n{barrier}
               v_xor_b32 v8, 128, v8\nds_load_b32 v10, v8\ns_waitcnt lgkmcnt(0)"""
    done = command("run", code, "--in=v4", "--out=v10", "v4=5", "--group-size=64", "--device=model:gfx1100")
    assert (done.returncode, "nothing orders them" in done.stderr) == (status, status == 3)


def scheduled(word, stall, scoreboard=7, awaited=0):
    """As Mesa's compiler encodes it."""
    return f"{word | stall << 105 | scoreboard << 110 | 7 << 113 | awaited << 116:#034x}"


RECIPROCAL = 0x1000_00000000_00017308  # MUFU.RCP R1, R0
DOUBLE = 0x0000_00000000_00017221  # FADD R1, R0, R0
DOUBLE_AGAIN = 0x0000_00000001_01027221  # FADD R2, R1, R1


@pytest.mark.parametrize(
    "first, second, problem",
    [
        (scheduled(RECIPROCAL, 2, scoreboard=3), scheduled(DOUBLE_AGAIN, 15, awaited=1 << 3), None),
        (scheduled(RECIPROCAL, 2, scoreboard=3), scheduled(DOUBLE_AGAIN, 15, awaited=1 << 2), "a register is used"),
        (scheduled(RECIPROCAL, 15), scheduled(DOUBLE_AGAIN, 15), "a register is used"),
        (scheduled(DOUBLE, 5), scheduled(DOUBLE_AGAIN, 15), None),
        (scheduled(DOUBLE, 1), scheduled(DOUBLE_AGAIN, 15), "before its stall count allows"),
    ],
)
def test_words_need_their_schedule(first, second, problem):
    done = on_model("run", f"{first}\n{second}", "--isa=sass", "--in=R0:f32", "--out=R2:f32", "R0=4")
    assert is_refused(done, problem, 3) if problem else done.returncode == 0
