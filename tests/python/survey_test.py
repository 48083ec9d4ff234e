"""The measurement set in validate/survey, and its scoring."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SURVEY = ROOT / "validate/survey"
PROGRAM = os.environ.get("HGEMMSIM_PROGRAM", ROOT / "build/bin/hgemmsim")
sys.path.insert(0, str(SURVEY))

import capture  # noqa: E402
import errors  # noqa: E402
import measure  # noqa: E402
import metrics  # noqa: E402
import records  # noqa: E402
import score  # noqa: E402
import sustained  # noqa: E402
from families import FAMILIES  # noqa: E402
from machine_code import code_hashes  # noqa: E402


def names(split, *patterns, share=1):
    return [case.name for case in score.choose(split, patterns, share)]


def run_score(cache, *words, script="score.py"):
    command = [sys.executable, "-B", SURVEY / script, "--program", PROGRAM, *words]
    environment = os.environ | {"HGEMMSIM_CACHE": str(cache)}
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def test_a_third_is_held_out_and_no_pattern_reaches_it():
    everything, held_out = names("all"), names("held-out")
    assert len(set(everything)) == len(everything) >= 1000
    assert len(held_out) / len(everything) == pytest.approx(1 / 3, abs=0.05)
    assert set(names("tuning", "*")) == set(everything) - set(held_out)
    assert names("tuning", "triton-linear") == []
    assert {name.split("/")[0] for name in held_out} == {
        *("triton-linear", "triton-gated", "triton-persistent", "triton-descriptor-attention"),
        *("triton-float8", "cutlass-turing", "cutlass-pingpong", "tutorial-wmma", "tutorial-gemv"),
        *("torch-normalisation", "torch-images", "torch-efficient-attention"),
    }


def test_a_sample_has_every_family_and_all_candidates_of_its_problems():
    sample = names("all", share=0.2)
    assert len(sample) / len(names("all")) == pytest.approx(0.2, abs=0.04)
    assert {name.split("/")[0] for name in sample} == set(FAMILIES)
    problem = next(name for name in sample if "triton-pointers" in name).split("/")[2]
    assert set(names("all", f"triton-pointers/*/{problem}")) <= set(sample)


@pytest.mark.parametrize("gpu", ["h100", "h200"])
def test_the_records_are_those_of_the_generators_cases(gpu):
    measured = records.read(SURVEY / "records" / f"{gpu}.csv")
    assert set(measured) <= set(names("all"))
    assert len(measured) >= 1000
    assert len({record["code"] for record in measured.values()}) >= 150


def test_the_metrics_are_the_simulators():
    definitions = (ROOT / "sim/timing/counters.def").read_text()
    own = dict(re.findall(r'^HGEMMSIM_COUNTER\((\w+), "[^"]*", "([^"]*)"', definitions, re.M))
    assert metrics.COUNTERS.items() <= own.items()


def scored(name, cycles, simulated_cycles, stalls=None, simulated_stalls=None, **counters):
    record = dict.fromkeys(metrics.ALL, 0) | {"case": name, "code": name.split("/")[1]}
    record |= {"cycles": cycles, "time_ns": cycles} | (stalls or {"wait": 1}) | counters
    simulated = {"cycles": simulated_cycles, "time_us": simulated_cycles, "estimated": False}
    simulated["counters"] = {"tensor_multiply_adds": record["tensor_active_cycles"]}
    return errors.Scored(record, simulated | {"warp_stalls": simulated_stalls or {"wait": 1}})


def test_errors_are_grouped_and_picks_are_scored():
    stalls = {"barrier": 10, "wait": 9.1, "gmma": 8}
    cases = [
        scored("f/a/x", 100, 120, stalls, {"wait": 2, "gmma": 1}, wgmma_instructions=1),
        scored("f/b/x", 110, 99, stalls, {"wait": 1, "gmma": 2}, wgmma_instructions=1),
        scored("f/a/y", 200, 204, tensor_active_cycles=1, cp_async_instructions=1),
        scored("f/b/y", 300, 300, tma_load_bytes=1),
        scored("g/c/x", 50, 45),
        scored("g/d/x", 40, 46),
    ]
    text = re.sub(" +", " ", errors.report(cases, {"f"}, 1))
    assert "| f | 4 | 2 | 8.0% | +3.0% | +20.0% | 75% | 75% |" in text
    assert "| wgmma, plain loads | 2 | 2 | 15.0% | +5.0% | +20.0% | 50% | 50% |" in text
    assert "| mma.sync, cp.async | 1 |" in text
    assert "| no tensor cores, TMA | 1 |" in text
    assert "| barrier | 2 |" in text
    assert "| All | 2 | 5.0% | 10.0% | 50% |" in text
    assert text.endswith("| f/a/x | 100 | +20.0% | barrier | wait |\n")


def test_captured_inputs_become_random_buffers():
    captured = """buffers:
  one: {type: u8, shape: [64], init: zero, address: 0x200}
  two: {type: u8, shape: [8], init: two.npy, address: 0x400}
  three: {type: u8, shape: [4], init: zero, address: 0x600, variable: count}
"""
    assert capture.with_random_inputs(captured, {0x200: ("f16", 32)}).splitlines()[1:] == [
        "  one: {type: f16, shape: [32], init: random, seed: 1}",
        "  two: {type: u8, shape: [8], init: two.npy}",
        captured.splitlines()[3],
    ]


def test_the_logs_of_a_gpu_become_records(tmp_path):
    readings = {key: [110, 100, 90] for key in metrics.TIMES} | {"barrier": 1.234}
    (tmp_path / "count-x.jsonl").write_text(json.dumps({"case": "f/a/x"} | readings) + "\n")
    (tmp_path / "identify-x.jsonl").write_text('{"case": "f/a/x", "code": "0123"}\n')
    (tmp_path / "ncu-x.csv").write_text(
        '==PROF== Connected\n"ID","thread Domain:Push/Pop_Range","sm__cycles_elapsed.max"\n'
        '"","","cycle"\n"0","1  ""<default domain>:f/a/x:none"" ","1,200"\n'
        '"1","1  ""<default domain>:f/a/x:none"" ","7"\n"2","","8"\n'
    )
    file = tmp_path / "records.csv"
    records.write(file, "A GPU", measure.merge(tmp_path))
    expected = {"case": "f/a/x", "code": "0123", "ncu_cycles": 1200, "spread_percent": 20}
    expected |= dict.fromkeys(metrics.TIMES, 100) | {"barrier": 1.23}
    assert records.read(file) == {"f/a/x": expected}
    file.write_text(file.read_text().replace("1200", "many"))
    with pytest.raises(ValueError, match="records.csv:3"):
        records.read(file)


def test_only_the_measured_launch_is_scored(tmp_path, toolkit):
    """Three cases get one stored launch as their workload, so that nothing is compiled."""
    cubin = ROOT / "validate/triton/mma-f16.cubin"
    code = code_hashes(cubin.read_bytes())["matmul"]
    other = code_hashes(cubin.with_name("mma-tf32.cubin").read_bytes())["matmul"]
    text = cubin.with_suffix(".yaml").read_text().replace(cubin.name, str(cubin))
    text = re.sub("description: .*", f"description: {code}", text)
    chosen = names("tuning", "triton-rows")[:4]
    for name in chosen:
        capture.write_whole(tmp_path / f"survey/workloads/{name}.yaml", text.encode())
    record = dict.fromkeys(metrics.ALL, 1) | {"cycles": 4000, "code": code}
    record |= {"grid": "7x5", "block": "64"}
    rows = [record, record | {"code": other}, record | {"grid": "8x5"}]
    records.write(tmp_path / "gpu.csv", "A GPU", dict(zip(chosen, rows, strict=False)))
    results = tmp_path / "results.jsonl"
    words = ["--records", tmp_path / "gpu.csv", "--results", results]

    run = run_score(tmp_path, *words, *chosen)
    assert run.returncode == 1, run.stderr
    assert run.stdout.splitlines()[-3:] == [
        "Cases: 4 chosen, 3 measured, 1 scored, 0 of them from estimates",
        f"{chosen[1]} was not scored: its code is {code}, but {other} was measured",
        f"{chosen[2]} was not scored: its grid is 7x5, but 8x5 was measured",
    ]
    [result] = map(json.loads, results.read_text().splitlines())
    assert errors.signed(100 * (result["cycles"] / 4000 - 1)) in run.stdout

    # A stored result is reused, but not for another GPU.
    assert run_score(tmp_path, *words, "--program", "false", chosen[0]).returncode == 0
    assert run_score(tmp_path, *words, "--set", "dram.latency=700", chosen[0]).returncode == 0
    assert json.loads(results.read_text().splitlines()[-1])["cycles"] > result["cycles"]


def test_a_held_out_case_needs_its_option(tmp_path):
    run = run_score(tmp_path, "triton-linear")
    assert (run.returncode, run.stderr) == (2, "score.py: no case of the tuning split matches\n")


@pytest.mark.parametrize("gpu", ["h100", "h200"])
def test_the_sustained_records_are_those_of_the_chosen_cases(gpu):
    lines = (SURVEY / "records" / f"{gpu}-sustained.csv").read_text().splitlines()[2:]
    chosen = [case.name for case in sustained.cases_to_measure()]
    assert [line.split(",")[0] for line in lines] == chosen


def test_sustained_times_are_scored_against_their_records(tmp_path):
    """A small kernel stands for the case, with a record of twice its time and half its power."""
    [name] = names("tuning", "triton-rows")[:1]
    text = (ROOT / "tests/study/data/values.yaml").read_text()
    text = text.replace("values.ptx", str(ROOT / "tests/study/data/values.ptx"))
    workload = tmp_path / f"survey/workloads/{name}.yaml"
    capture.write_whole(workload, text.encode())
    options = ["--warm", "--timing-only", "--json", "-"]
    own = sustained.run_json(PROGRAM, "run", workload, *options)["sustained"]
    file = tmp_path / "gpu.csv"
    file.write_text(
        f"# A GPU\ncase,time_us,watts\n{name},{2 * own['time_us']},{own['watts'] / 2}\n"
    )
    run = run_score(tmp_path, "--records", file, name, script="sustained.py")
    assert run.returncode == 0, run.stderr
    assert f"| {name} | −50.0% | −50.0% | +100.0% |" in re.sub(" +", " ", run.stdout)
