"""The FMUs inside other people's programs: FMPy, ecospy and C."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import fmpy
import pytest
from support import ARRAYS, DIST, FMUS, PLANTS, RDD2, REFERENCE, ROOT, columns, harness, run, unpack

CASES = {"rudder": "rudder-hard-over", "auv": "auv-turn", "rdd2": "rdd2-takeoff"}
ECOSPY = """
import json, sys
from ecospy import EcosSimulation, EcosSimulationStructure

fmu, step, inputs, outputs = json.loads(sys.argv[1])
with EcosSimulationStructure() as structure:
    structure.add_model("plant", fmu)
    with EcosSimulation(structure=structure, step_size=step) as simulation:
        simulation.init()
        for name, value in inputs.items():
            simulation.set_real(f"plant::{name}", value)
        simulation.step(100)
        results = [simulation.get_real(f"plant::{name}") for name in outputs]
with open("results.json", "w") as file:
    json.dump(results, file)
"""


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


@pytest.mark.parametrize(
    ("plant", "inputs", "outputs"),
    [
        ("rudder", {"pwm_pct": -70}, ["angle_deg", "angular_vel_dps"]),
        ("auv", {"propeller_rpm": 3000, "rudder_rad": 0.3, "elevator_rad": 0.1}, ["x", "y", "z", "psi"]),
        ("rdd2", {f"commands.motor[{i}]": 0.8 + i / 1000 for i in range(1, 5)}, ["truth.positionWorldEnu_m[2]"]),
    ],
)
def test_ecospy_and_the_harness_agree(plant, inputs, outputs, tmp_path):
    fmu = DIST / f"{plant}.fmu"
    run(sys.executable, "-c", ECOSPY, json.dumps([str(fmu), 1 / 64, inputs, outputs]), cwd=tmp_path)
    theirs = json.loads((tmp_path / "results.json").read_text())
    flags = [f"--start-value={name}={value}" for name, value in inputs.items()]
    ours = columns(harness("simulate", fmu, *flags, "--output-interval", 1 / 64, "--stop-time", 100 / 64))
    assert all(theirs)
    assert theirs == [float(ours[name][-1]) for name in outputs]


def import_under_valgrind(plant, folder):
    unpack(DIST / f"{plant}.fmu", folder)
    headers = [f"-I{Path(fmpy.__file__).parent / 'c-code'}", "-Iextra/rs.fmu-runtime"]
    flags = ["-Wall", "-Werror", f'-DHEADER="{plant}.h"', f"-DPLANT={plant.upper()}"]
    run("cc", *flags, *headers, ROOT / "tests/c/importer.c", "-o", "importer", "-ldl", cwd=folder)
    strict = ["-q", "--error-exitcode=9", "--leak-check=full", "--errors-for-leak-kinds=definite,indirect,possible"]
    return run("valgrind", *strict, "./importer", f"./binaries/x86_64-linux/{plant}.so", cwd=folder)


def test_all_75_functions_are_clean_under_valgrind(tmp_path):
    # Side by side, since each takes most of a minute on one core.
    with ThreadPoolExecutor() as pool:
        runs = {plant: pool.submit(import_under_valgrind, plant, tmp_path / plant) for plant in PLANTS}
    for plant, future in runs.items():
        done = future.result()
        assert (len(set(done.stdout.split())), done.stderr) == (75, ""), plant


@pytest.mark.parametrize("fmu", [RDD2, ARRAYS])
def test_the_c_rig_hovers_with_either_layouts_header(fmu, tmp_path):
    unpack(fmu, tmp_path)
    source = ROOT / "examples/c-rig/rig.c"
    run("cc", "-Wall", "-Wextra", "-Werror", source, "-Iextra/rs.fmu-runtime", "-ldl", "-o", "rig", cwd=tmp_path)
    printed = run("./rig", "./binaries/x86_64-linux/rdd2.so", cwd=tmp_path).stdout
    assert printed == "height 1.00 m, accelerometer 9.81 m/s2\n"
