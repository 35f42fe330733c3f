"""`fmu-harness fit`, on logs from closed forms and from the rudder."""

import json
import math
import random

import pytest
from support import RUDDER, flags, harness, numbers, refusal, run

TRUTH = {"friction": 3.1, "actuator_gain": 0.16, "external_torque": 1.2}


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    """Rows of time, command, angle and rate."""
    commands = [(-1) ** second * (40 + 7 * second) for second in range(9)]
    path = tmp_path_factory.mktemp("log") / "in.csv"
    path.write_text("time,pwm_pct\n" + "".join(f"{k},{it}\n{k + 1},{it}\n" for k, it in enumerate(commands)))
    given = [f"--start-value={name}={value}" for name, value in TRUTH.items()]
    rows = harness("simulate", RUDDER, *given, "--input-file", path, "--stop-time=8", "--output-interval=0.02")
    times, angles, rates = (numbers(rows, it) for it in ("time", "angle_deg", "angular_vel_dps"))
    return list(zip(times, (commands[int(it)] for it in times), angles, rates, strict=True))


def noisy(clean, path, seed):
    noise = random.Random(seed).gauss
    rows = "".join(
        f"{time},{command},{noise(angle, 0.02)},{noise(rate, 0.2)}\n" for time, command, angle, rate in clean
    )
    path.write_text("time,pwm_pct,angle_deg,angular_vel_dps\n" + rows)
    return path


def fit(fmu, log, free, *more):
    done = run("fmu-harness", "fit", fmu, "--data", log, *flags("free", free), *more)
    return json.loads(done.stdout), done.stderr


def test_the_truth_is_within_3_percent_and_mostly_within_two_standard_errors(clean, tmp_path):
    hits = dict.fromkeys(TRUTH, 0)
    for seed in range(100):
        result, warnings = fit(RUDDER, noisy(clean, tmp_path / "log.csv", seed), " ".join(TRUTH))
        assert (result["values"], warnings) == (pytest.approx(TRUTH, rel=0.03), "")
        assert result["residuals"] == pytest.approx({"angle_deg": 0.02, "angular_vel_dps": 0.2}, rel=0.15)
        for name, truth in TRUTH.items():
            hits[name] += abs(result["values"][name] - truth) <= 2 * result["standard_errors"][name]
    print(hits)
    assert all(90 <= count <= 99 for count in hits.values())


def test_it_names_what_the_data_cannot_tell_apart(clean, tmp_path):
    log = noisy(clean, tmp_path / "log.csv", 1)
    result, warnings = fit(RUDDER, log, " ".join([*TRUTH, "inertia", "deadband_pct", "initial_angle_deg"]))
    assert sorted(result["inseparable"]) == [["deadband_pct"], [*TRUTH, "inertia"]]
    assert [name for name, error in result["standard_errors"].items() if error] == ["initial_angle_deg"]
    assert "can't tell these apart" in warnings
    assert "deadband_pct has no effect" in warnings
    assert "no independent noise" in fit(RUDDER, log, "friction")[1]


def test_its_result_gives_start_values_and_an_overlay(clean, tmp_path):
    outputs = ["--output-file", tmp_path / "fit.json", "--plot", tmp_path / "fit.svg"]
    harness("fit", RUDDER, "--data", noisy(clean, tmp_path / "log.csv", 2), *flags("free", " ".join(TRUTH)), *outputs)
    rows = harness(
        "simulate", RUDDER, "--start-value-file", tmp_path / "fit.json", "--start-value=pwm_pct=50", "--stop-time=4"
    )
    assert numbers(rows, "angular_vel_dps")[-1] == pytest.approx((0.16 * 50 + 1.2) / 3.1, rel=0.02)
    assert "angle_deg [deg]" in (tmp_path / "fit.svg").read_text()


def step_log(path, gap=lambda row, column: False):
    """Uneven samples of 3 (1 - exp(-2 t)) in mm, as a European spreadsheet saves them."""
    uniform = random.Random(5).uniform
    times = sorted(uniform(0, 3) for _ in range(80))
    cells = [[time, 1.0, -3000 * math.expm1(-2 * time)] for time in [0.0, *times]]
    lines = (
        ";".join(random.Random(row).choice(["", "NaN"]) if gap(row, at) else str(it) for at, it in enumerate(line))
        for row, line in enumerate(cells)
    )
    path.write_text("Bench run 7\n\nTime [s];U;y [mm];note\n" + "\n".join(lines).replace(".", ","))
    return path


def test_gaps_uneven_times_and_units_change_nothing(block, tmp_path):
    log = step_log(tmp_path / "log.csv", lambda row, column: column > 0 and row % (2 + column) == 0)
    result, warnings = fit(block("lag", units=("", "m")), log, "a b", *flags("start-value", "a=-1 c=1"))
    assert result["values"] == pytest.approx({"a": -2, "b": 6}, rel=1e-6)
    assert warnings == "warning: these columns of the log are not used: note\n"


def test_it_survives_runs_that_crash(block, tmp_path):
    given = flags("start-value", "a=-1 b=1 c=1 crashes_below=-2.05")
    result, warnings = fit(block("lag", units=("", "m")), step_log(tmp_path / "log.csv"), "a b", *given)
    assert result["values"] == pytest.approx({"a": -2, "b": 6}, rel=1e-6)
    assert "runs failed and were avoided; the first: the FMU crashed" in warnings


def test_a_log_that_cannot_be_fitted_is_refused_with_the_cause(tmp_path):
    def refuse(text, free="friction"):
        (tmp_path / "log.csv").write_text(text)
        return refusal("fit", RUDDER, "--data", tmp_path / "log.csv", "--free", free)

    assert "nothing to match" in refuse("time,pwm_pct\n0,1\n1,1\n")
    assert 'did you mean "pwm_pct"' in refuse("time,pwm_pc,angle_deg\n0,1,0\n1,1,0\n")
    assert "line 3, column 2" in refuse("time,angle_deg\n0,0\n1,high\n")
    assert "too few" in refuse("time,angle_deg\n0,0\n")
    assert "is also a column" in refuse("time,friction,angle_deg\n0,1,0\n1,1,0\n")


def write_log(path, rows):
    path.write_text("time,u,y\n" + "".join(f"{time},{u},{y}\n" for time, u, y in rows))
    return path


def test_an_output_that_follows_an_input_at_once_is_matched_with_its_own_row(block, tmp_path):
    x, rows, uniform = 0, [], random.Random(1).uniform
    for row in range(50):
        u = uniform(-1, 1)
        rows.append((row / 10, u, x + 2 * u))
        x += (u - x) * -math.expm1(-0.3)
    result, warnings = fit(
        block("both", "unknown"), write_log(tmp_path / "log.csv", rows), "a b d", *flags("start-value", "a=-1 c=1")
    )
    assert (result["values"], warnings) == (pytest.approx({"a": -3, "b": 3, "d": 2}, rel=1e-4), "")


def test_the_data_decide_what_inputs_did_between_rows(block, tmp_path):
    lag, given = block("lag"), flags("start-value", "a=-1 b=1 c=1")
    times = [row / 20 for row in range(200)]
    rows = [
        (t, math.sin(3 * t), (2 * math.sin(3 * t) - 3 * math.cos(3 * t) + 3 * math.exp(-2 * t)) / 13) for t in times
    ]
    result, warnings = fit(lag, write_log(tmp_path / "log.csv", rows), "a b", *given, "--start-time=2")
    assert result["values"] == pytest.approx({"a": -2, "b": 1}, rel=0.005)
    assert "straight lines" in warnings
    own = ["--step-size=0.1", "--stop-time=9", "--output-file", tmp_path / "own.csv"]
    harness(
        "simulate",
        lag,
        *given,
        "--start-value=a=-5",
        "--input-file",
        tmp_path / "log.csv",
        *own,
        *flags("output-variable", "u y"),
    )
    result, warnings = fit(lag, tmp_path / "own.csv", "a b", *given)
    assert result["values"] == pytest.approx({"a": -5, "b": 1}, rel=1e-4)
    assert "from the row before" in warnings
