"""The example plants, as packaged FMUs."""

import json
import re
import zipfile

import fmpy
import fmpy.validation
import pytest
from support import EVERY_INTERFACE, ROOT, RUDDER, SUFFIXES, harness, numbers, refusal, repack, run

EXAMPLES = ["ball", "thermostat", "motor", "battery", "servo", "rigid-body", "rod", "boat", "helm"]
SOLVING = ["pack", "rectifier", "pendulum"]


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    done = run("build-fmu", "--out-dir", folder, *(f"--package={name}" for name in EXAMPLES), cwd=ROOT)
    more = run("build-fmu", "--out-dir", folder, *EVERY_INTERFACE, *(f"--package={name}" for name in SOLVING), cwd=ROOT)
    assert "warning" not in done.stderr + more.stderr
    return folder


@pytest.mark.parametrize("name", EXAMPLES + SOLVING)
def test_it_passes_the_strict_check_and_fmpy_gets_the_same_result(dist, name):
    fmu = str(dist / f"{name}.fmu")
    harness("check", "--strict", fmu)
    assert not fmpy.validation.validate_fmu(fmu)
    ours, theirs = harness("simulate", fmu), fmpy.simulate_fmu(fmu)
    first = theirs.dtype.names[-1]
    assert theirs[first][-1] == pytest.approx(numbers(ours, first)[-1], abs=1e-6)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_plants_that_solve_equations_are_right_in_fmpy_through_every_interface(dist, suffix):
    def end(name, **options):
        fmu = dist / f"{name}{suffix}.fmu"
        if suffix:
            harness("check", "--strict", fmu)
        return fmpy.simulate_fmu(str(fmu), relative_tolerance=1e-8, **options)[-1]

    assert end("rectifier")["vc"] == pytest.approx(7.788945, abs=1e-4)
    swung = end("pendulum", stop_time=1000, output_interval=1)
    assert (swung["x"], swung["y"]) == pytest.approx((-0.683230, -0.730203), abs=2e-3)
    assert swung["x"] ** 2 + swung["y"] ** 2 == pytest.approx(1, abs=1e-6)
    # The low cell is charged by the eleven others, with a time constant of 300 s.
    levelled = end("pack", stop_time=300, start_values={"cell[3].soc": 0.2, "load": 0})
    assert levelled["cell[3].current"] == pytest.approx(-330 * 0.36787944, rel=1e-5)
    assert levelled["voltage"] == pytest.approx(3.9)


@pytest.mark.parametrize(("name", "most"), [("pack", 50), ("rectifier", 30), ("pendulum", 30)])
def test_they_are_short(name, most):
    lines = (ROOT / f"examples/{name}/src/lib.rs").read_text().splitlines()
    assert sum(not line.strip().startswith("//") for line in lines if line) <= most


def test_the_packs_slopes_pass_through_its_unknown(dist):
    model = json.loads(harness("linearize", dist / "pack.fmu"))
    assert model["A"][0][:2] == pytest.approx([-11 / 3600, 1 / 3600], rel=1e-12)
    assert model["D"][model["outputs"].index("voltage")] == pytest.approx([-0.002 / 12], rel=1e-12)


def test_trim_makes_every_state_steady_and_takes_other_targets(dist):
    found = json.loads(harness("trim", dist / "pack.fmu", "--steady", "--free=load", "--target=voltage=3.6"))["values"]
    assert found == pytest.approx({"load": 0} | {f"cell[{at}].soc": 0.5 for at in range(1, 13)}, abs=1e-7)
    assert "der(cell[" in run("fmu-harness", "trim", dist / "pack.fmu", "--steady", status=1).stderr


def test_discrete_variables_are_declared_as_such(dist):
    variables = fmpy.read_model_description(str(dist / "thermostat.fmu")).modelVariables
    discrete = {it.name: it.type for it in variables if it.variability == "discrete"}
    assert discrete == {"heating": "Boolean", "starts": "Float64"}


def test_a_state_outside_its_range_gives_warnings_which_the_harness_shows_and_counts(dist):
    cold = ["--start-value=outside=-1000", "--start-value=time_constant=0.1", "--stop-time=100"]
    lines = run("fmu-harness", "simulate", dist / "thermostat.fmu", *cold, "--log-fmi-calls").stderr.splitlines()
    assert sum(line.startswith("fmi3DoStep") and line.endswith("-> Warning") for line in lines) == 100
    warnings = [line for line in lines if line.startswith("[Warning]")]
    assert "temperature is -" in warnings[0]
    assert warnings[10:] == ["[Warning] and 90 more warnings"]


def test_the_boat_has_its_parts_variables_and_follows_the_rudder_through_both_stops(dist, tmp_path):
    described = fmpy.read_model_description(str(dist / "boat.fmu"))
    kinds = {it.name: it.causality for it in described.modelVariables}
    assert [kinds[it] for it in ("rudder.pwm_pct", "auv.initial.z", "auv.psi")] == ["input", "parameter", "output"]
    assert kinds["auv.rudder_rad"] == "local"

    def angles(fmu, prefix):
        (tmp_path / "in.csv").write_text(f"time,{prefix}pwm_pct\n0,100\n10,100\n10,-100\n30,-100\n30,100\n")
        result = harness("simulate", fmu, "--input-file", tmp_path / "in.csv", "--stop-time=40")
        return numbers(result, f"{prefix}angle_deg")

    assert angles(dist / "boat.fmu", "rudder.")[::10] == pytest.approx(angles(RUDDER, ""), abs=0.02)


def test_dependencies_pass_through_nalgebra_and_wires(dist):
    def knowns(fmu, name):
        described = fmpy.read_model_description(str(dist / fmu))
        unknown = next(it for it in described.derivatives + described.outputs if it.variable.name == name)
        return {re.sub(r"\[.*", "", it.name) for it in unknown.dependencies}

    assert knowns("rigid-body.fmu", "momentum[1]") == {"attitude", "rate", "inertia"}
    assert knowns("rigid-body.fmu", "der(attitude[1])") == {"attitude", "rate"}
    assert "rudder.angle_deg" in knowns("boat.fmu", "der(auv.r)")


def test_the_rod_is_a_small_fmu(dist):
    assert (dist / "rod.fmu").stat().st_size < 2_000_000


def test_linearize_says_that_it_leaves_the_controller_out(dist):
    assert "integral, command" in run("fmu-harness", "linearize", dist / "servo.fmu").stderr


def with_table(dist, tmp_path, text):
    assert "resources/cell.csv" in zipfile.ZipFile(dist / "battery.fmu").namelist()
    swapped = {"resources/cell.csv": text.encode()}
    return repack(dist / "battery.fmu", tmp_path / "other.fmu", lambda files: files.update(swapped))


@pytest.mark.parametrize(
    "text",
    [
        "charge,voltage\n0,2.5\n1,3.5\n",
        "0,2.5\n1,3.5",
        "\ufeffCell 7; new, 25 °C\r\n\r\nCharge;Voltage;\r\n0;2,5;\r\n;;\r\n1;3,5;\r\n",
        '"voltage"\t"note"\t"charge"\r"3.5"\t"full"\t"1"\r2.5\tempty\t0\r',
        "# measured\ncharge   voltage\n  0   25e-1\n  1   +3.5\n",
    ],
)
def test_a_user_swaps_the_table_however_it_is_saved(dist, tmp_path, text):
    result = harness("simulate", with_table(dist, tmp_path, text), "--stop-time=0", "--start-value=current=0")
    assert numbers(result, "voltage") == [pytest.approx(3.45)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("charge,voltage\n0,3\n\n0.5,x\n1,4\n", ', line 4, column 2 (voltage): "x" is no finite number'),
        ("charge,voltage\n0,3\n0.5,nan\n1,4\n", ", line 3"),
        ("charge,voltage\n0,3\n1,4\n#REF!,4.2\n", ", line 4"),
        ("charge,voltage\n0,3\n0.5\n1,4\n", ", line 3, column 2 (voltage): the cell is empty"),
        ("charge,voltage\n0,3\n0.6,3.5\n0.5,3.6\n1,4\n", ", line 4, column 1 (charge): 0.5 follows 0.6"),
        ("charge,voltage\n0,3\n1,4,2\n", ", line 3, column 3: more cells than the header"),
        ("charge\tvoltage\n0\t3\n1\t3,000\n", ", line 3, column 2 (voltage): 3,000 is ambiguous"),
        ("soc,ocv\n0,3\n1,4\n", ': no header has the columns "charge" and "voltage"'),
        ("charge,voltage\n0,3\n", ", line 2, column 1 (charge): a table needs two or more points"),
    ],
)
def test_a_bad_table_is_refused_with_its_file_and_line(dist, tmp_path, text, message):
    assert f"cell.csv{message}" in refusal("simulate", with_table(dist, tmp_path, text))


@pytest.mark.parametrize(
    "text",
    [
        "# voltage charge\n3.0 0\n3.9 0.75\n4.2 1\n",
        '"charge" "voltage"\n"1" 0 3.0\n"2" 0.75 3.9\n"3" 1 4.2\n',
        'charge,voltage\n0,3\n"0,75","3,9"\n1,"4,2"\n',
    ],
)
def test_a_table_may_come_from_numpy_r_or_a_spreadsheet(dist, tmp_path, text):
    rows = harness("simulate", with_table(dist, tmp_path, text), "--start-value=current=0", "--stop-time=10")
    assert numbers(rows, "voltage")[-1] == pytest.approx(4.14)


def test_an_importer_without_a_resource_path_gets_the_built_in_table(dist, tmp_path):
    bare = repack(dist / "battery.fmu", tmp_path / "bare.fmu", lambda files: files.pop("resources/cell.csv"))
    assert harness("simulate", bare) == harness("simulate", dist / "battery.fmu")
