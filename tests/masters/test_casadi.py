"""CasADi optimises with our derivatives."""

import sys

import casadi
import pytest
from support import ROOT, harness, numbers, run, unpack

FMUS = ROOT / "target/masters"


def test_the_fastest_dive_holds_in_a_co_simulation(tmp_path):
    printed = run(sys.executable, ROOT / "examples/casadi/dive.py", FMUS / "auv-me.fmu", "a.svg", "a.csv", cwd=tmp_path)
    plan = (tmp_path / "a.csv").read_text()
    duration, speed = numbers(plan, "time")[-1], printed.stdout.split()[-2]
    flags = ["--stop-time", duration, "--output-interval", duration / 40, f"--start-value=initial.u={speed}"]
    flown = harness("simulate", FMUS / "auv.fmu", "--input-file", tmp_path / "a.csv", *flags)
    assert [numbers(flown, name)[-1] for name in ("z", "theta", "q")] == pytest.approx([10, 0, 0], abs=0.01)
    # The least time keeps the elevator on a limit, but for the two intervals in which it swings over.
    sizes = sorted(abs(angle) for angle in numbers(plan, "elevator_rad")[::2])
    assert sizes[2:] == pytest.approx([0.349] * 38, abs=1e-3)


def test_a_parameter_that_was_made_tunable_has_its_gradient(tmp_path):
    ball = casadi.DaeBuilder("ball", str(unpack(FMUS / "tunable/ball-me.fmu", tmp_path)))
    assert ball.p() == ["g"]
    gravity = casadi.MX.sym("g")
    height = casadi.integrator("fall", "rk", ball.create("rates"), 0, 0.4)(x0=[1, 0], p=gravity)["xf"][0]
    gradient = casadi.Function("gradient", [gravity], [casadi.gradient(height, gravity)])
    assert float(gradient(5.0)) == pytest.approx(-(0.4**2) / 2, rel=1e-4)
