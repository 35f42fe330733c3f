"""Every command of the harness, on FMI 2, Model Exchange and Event Mode."""

import json
import math

import pytest
from support import REFERENCE, SUFFIXES, columns, harness, numbers, refusal

OTHERS, EXCHANGED = SUFFIXES[1:], ["-me", "-fmi2-me"]
EVENTS = ["--event-mode-used", "--early-return-allowed"]


@pytest.mark.parametrize(("suffix", "flags"), [("", EVENTS), ("-me", []), ("-fmi2-me", [])])
@pytest.mark.parametrize("interval", [0.01, 0.37, 4])
def test_both_sides_of_each_bounce_are_recorded(suffix, flags, interval, variants):
    flags = [*flags, "--stop-time=4", f"--output-interval={interval}", "--tolerance=1e-10"]
    rows = harness("simulate", variants / f"ball{suffix}.fmu", *flags)
    times, speeds = numbers(rows, "time"), numbers(rows, "v")
    bounces = [
        (time, before, after)
        for time, before, after in zip(times, speeds, speeds[1:], strict=False)
        if before < 0 < after and time == times[speeds.index(after)]
    ]
    time, speed = math.sqrt(2 / 9.81), math.sqrt(2 * 9.81)
    assert len(bounces) > 10
    for bounce in bounces[:10]:
        assert bounce == pytest.approx((time, -speed, 0.7 * speed), abs=1e-6)
        time, speed = time + 2 * 0.7 * speed / 9.81, 0.7 * speed
    assert (times[-1], speeds[-1]) == (4, 0)


@pytest.mark.parametrize("suffix", EXCHANGED)
@pytest.mark.parametrize("interval", [0.1, 1.5])
def test_the_solver_follows_ramps_and_jumps_between_rows(suffix, interval, variants, tmp_path):
    (tmp_path / "in.csv").write_text("time,pwm_pct,friction\n0.2,20,4\n1.3,75,4\n1.3,-50,4\n2,-50,8\n")
    flags = ["--input-file", tmp_path / "in.csv", "--stop-time=3", f"--output-interval={interval}", "--tolerance=1e-10"]
    rows = harness("simulate", variants / f"rudder{suffix}.fmu", *flags)

    def lag(rate, seconds, torque, slope=0, friction=4):
        steady = (torque - slope / friction) / friction
        return steady + slope * seconds / friction + (rate - steady) * math.exp(-friction * seconds)

    expected = lag(lag(lag(lag(0, 0.2, 4), 1.1, 4, slope=10), 0.7, -10), 1, -10, friction=8)
    assert numbers(rows, "angular_vel_dps")[-1] == pytest.approx(expected, abs=1e-8)
    at_jump = [
        pwm for time, pwm in zip(*map(columns(rows).get, ["time", "effective_pwm_pct"]), strict=True) if time == "1.3"
    ]
    assert [float(it) for it in at_jump] == pytest.approx([75, -50])


@pytest.mark.parametrize("suffix", OTHERS)
@pytest.mark.parametrize("plant", ["rdd2-tilted-landing", "auv-loop"])
def test_the_original_models_runs_are_reproduced(plant, suffix, variants, tmp_path):
    case, folder = json.loads((REFERENCE / plant / "case.json").read_text()), REFERENCE / plant
    flags = [f"--start-value={name}={value}" for name, value in case["parameters"].items()]
    flags += ["--stop-time", case["stop_time"], "--output-interval", case["step"], "--input-file", folder / "input.csv"]
    fmu = variants / f"{case['plant']}{suffix}.fmu"
    harness("simulate", fmu, *flags, "--tolerance=1e-9", "--output-variable=*", "--output-file", tmp_path / "out.csv")
    assert harness(
        "compare", tmp_path / "out.csv", folder / "expected.csv", "--tolerance=1e-3", "--absolute-tolerance=1e-3"
    )


@pytest.mark.parametrize("suffix", OTHERS)
def test_timed_events_and_saved_states_give_the_same_run(suffix, variants, tmp_path):
    def speed(suffix, *flags):
        return numbers(
            harness("simulate", variants / f"servo{suffix}.fmu", "--tolerance=1e-9", *flags, cwd=tmp_path), "speed"
        )[-1]

    speed(suffix, "--stop-time=0.333", "--final-fmu-state-file=a.state")
    expected = pytest.approx(speed("", "--stop-time=0.7"), rel=1e-6)
    assert speed(suffix, "--stop-time=0.7") == expected
    assert speed(suffix, "--stop-time=0.7", "--initial-fmu-state-file=a.state") == expected


@pytest.mark.parametrize("suffix", OTHERS)
def test_the_other_commands_take_every_interface(suffix, variants):
    fmu, command = variants / f"rudder{suffix}.fmu", "--start-value=pwm_pct=50"
    model = json.loads(harness("linearize", fmu, command, "--stop-time=1"))
    assert (model["A"], model["B"]) == ([[0, 1], [0, -4]], [[0], [0.2]])
    rows = harness("sweep", fmu, command, "--grid=friction=4,8", "--stop-time=5")
    assert numbers(rows, "final(angular_vel_dps)") == pytest.approx([2.5, 1.25], rel=1e-5)
    assert json.loads(harness("bench", fmu, command, "--json"))["steps"] == 200
    harness("check", fmu, "--strict")


def test_the_interface_can_be_chosen(variants):
    assert harness("simulate", variants / "ball-me.fmu", "--interface-type=ModelExchange", "--stop-time=0")
    assert "no Co-Simulation interface" in refusal("simulate", variants / "ball-me.fmu", "--interface-type=cs")
