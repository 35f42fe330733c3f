"""Model Exchange is as right as Co-Simulation, under our solver and under FMPy's."""

import math
import shutil

import fmpy
import pytest
from fmpy.fmi1 import FMICallException
from support import ROOT, columns, flags, harness, refusal, run


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exchanged")
    run("build-fmu", "new", "bench", cwd=folder)
    shutil.copy(ROOT / "tests/plants/bench.rs", folder / "bench/src/lib.rs")
    run("build-fmu", "--interface-type=me", "--out-dir", folder, cwd=folder / "bench")
    return folder / "bench-me.fmu"


def by_harness(fmu, interval, **values):
    given = flags("start-value", " ".join(f"{name}={value}" for name, value in values.items()))
    result = columns(harness("simulate", fmu, "--stop-time=5", f"--output-interval={interval}", *given))
    return {name: float(cells[-1]) for name, cells in result.items() if name != "is_low"}


def by_fmpy(fmu, interval, **values):
    result = fmpy.simulate_fmu(
        str(fmu), stop_time=5, output_interval=interval, start_values=values, relative_tolerance=1e-7, timeout=60
    )
    return dict(zip(result.dtype.names, result[-1], strict=True))


@pytest.mark.parametrize("interval", [5, 5 / 7, 0.01])
@pytest.mark.parametrize("simulate", [by_harness, by_fmpy])
def test_blocks_stick_and_break_away_and_a_tank_empties(bench, simulate, interval):
    end = simulate(bench, interval)
    assert [end[name] for name in ("time", "x[1]", "x[2]", "v[1]", "v[2]", "level")] == pytest.approx(
        [5, 2.25, -0.25, 0, 0, 0], abs=1e-5
    )
    assert end["flow"] < 1e-3
    end = simulate(bench, interval, ramp=2)
    assert [end["x[1]"], end["x[2]"]] == pytest.approx([2.25 + 8 / 3, -0.25 + 8 / 3], abs=1e-4)


@pytest.mark.parametrize("simulate", [by_harness, by_fmpy])
def test_small_states_get_small_nominals(bench, simulate):
    end, turn = simulate(bench, 1, source=1e-12), math.sqrt(100 - 0.04)
    assert end["tip[1]"] / 1e-9 == pytest.approx((math.cos(5 * turn) + 0.2 * math.sin(5 * turn) / turn) / math.e, 1e-3)
    assert end["charge"] / 1e-12 == pytest.approx(1 - math.exp(-5), 1e-4)


def test_events_that_pile_up_are_an_error(bench):
    assert "events pile up at t = 2.55" in refusal("simulate", bench, "--start-value=gravity=9.81", "--time-limit=30")
    with pytest.raises(FMICallException):
        by_fmpy(bench, 1, gravity=9.81)


def test_a_boolean_changes_only_at_an_event_and_no_other_change_is_claimed(bench):
    folder = fmpy.extract(str(bench), bench.parent / "unpacked")
    description = fmpy.read_model_description(folder)
    reference = {it.name: [it.valueReference] for it in description.modelVariables}
    fmu = fmpy.instantiate_fmu(str(folder), description)
    fmu.enterInitializationMode()
    fmu.exitInitializationMode()
    fmu.updateDiscreteStates()
    fmu.enterContinuousTimeMode()
    fmu.setFloat64(reference["level"], [0.2])
    assert fmu.getFloat64(reference["eventIndicator.switches"])[0] < 0
    assert (fmu.getBoolean(reference["is_low"]), fmu.completedIntegratorStep()[0]) == ([False], True)
    fmu.enterEventMode()
    fmu.fmi3EvaluateDiscreteStates(fmu.component)
    _, _, _, states_changed, *_ = fmu.updateDiscreteStates()
    fmu.enterContinuousTimeMode()
    assert (fmu.getBoolean(reference["is_low"]), states_changed) == ([True], False)
    fmu.freeInstance()
