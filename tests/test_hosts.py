"""The FMUs inside other people's programs: FMPy, ecospy and C."""

import json
import sys

import pytest
from support import ARRAYS, DIST, FMUS, PLANTS, RDD2, REFERENCE, ROOT, harness, run, unpack

CASES = {"rudder": "rudder-hard-over", "auv": "auv-turn", "rdd2": "rdd2-takeoff"}


@pytest.mark.parametrize("name", FMUS)
def test_fmpy_validates_and_simulates(name, tmp_path):
    assert "No problems found" in run("fmpy", "validate", DIST / f"{name}.fmu").stdout
    run("fmpy", "simulate", DIST / f"{name}.fmu", "--output-file", tmp_path / "out.csv")
    assert len((tmp_path / "out.csv").read_text().splitlines()) > 200


@pytest.mark.parametrize("plant", PLANTS)
def test_fmpy_and_the_harness_agree(plant, tmp_path):
    fmu, folder = DIST / f"{plant}.fmu", REFERENCE / CASES[plant]
    case = json.loads((folder / "case.json").read_text())
    flags = ["--stop-time", case["stop_time"], "--output-interval", case["step"], "--input-file", folder / "input.csv"]
    run("fmpy", "simulate", fmu, *flags, "--output-file", tmp_path / "fmpy.csv")
    harness("simulate", fmu, *flags, "--output-file", tmp_path / "ours.csv")
    assert harness("compare", tmp_path / "fmpy.csv", tmp_path / "ours.csv", "--tolerance=1e-8").startswith("pass")


def test_fmpy_and_ecos_run_every_interface_that_they_have(variants):
    table = run(sys.executable, ROOT / "bench/masters/table.py", variants, "FMPy", "ecos").stdout
    assert len(table.splitlines()) == 9 and "not run" not in table


@pytest.mark.parametrize("fmu", [RDD2, ARRAYS])
def test_the_c_rig_hovers_with_either_layouts_header(fmu, tmp_path):
    unpack(fmu, tmp_path)
    source = ROOT / "examples/c-rig/rig.c"
    run("cc", "-Wall", "-Wextra", "-Werror", source, "-Iextra/rs.fmu-runtime", "-ldl", "-o", "rig", cwd=tmp_path)
    printed = run("./rig", "./binaries/x86_64-linux/rdd2.so", cwd=tmp_path).stdout
    assert printed == "height 1.00 m, accelerometer 9.81 m/s2\n"
