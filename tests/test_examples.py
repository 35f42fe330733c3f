"""The example plants, as packaged FMUs."""

import fmpy
import fmpy.validation
import pytest
from support import ROOT, harness, numbers, run

EXAMPLES = ["ball", "thermostat", "motor"]


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    run("build-fmu", "--out-dir", folder, *(f"--package={name}" for name in EXAMPLES), cwd=ROOT)
    return folder


@pytest.mark.parametrize("name", EXAMPLES)
def test_it_passes_the_strict_check_and_fmpy_gets_the_same_result(dist, name):
    fmu = str(dist / f"{name}.fmu")
    harness("check", "--strict", fmu)
    assert not fmpy.validation.validate_fmu(fmu)
    ours, theirs = harness("simulate", fmu), fmpy.simulate_fmu(fmu)
    first = theirs.dtype.names[-1]
    assert theirs[first][-1] == pytest.approx(numbers(ours, first)[-1], abs=1e-6)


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
