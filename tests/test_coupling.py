"""Rows choose what is recorded, and never the answer."""

import json
import math
import random

import numpy as np
import pytest
from scipy.linalg import expm
from support import RUDDER, connect, harness, last, numbers, refusal, run


def exact_run(a, b, start, knots, times):
    """x' = a x + b u, where u runs straight from each (time, value) to the next."""
    size = len(start)
    whole = np.zeros((size + 2, size + 2))
    whole[:size, :size], whole[:size, size], whole[size, size + 1] = a, b, 1
    state, now, states = np.array(start), 0, {}
    for time in sorted({*times, *(it[0] for it in knots if it[0] < times[-1])}):
        at = max(index for index, knot in enumerate(knots) if knot[0] <= now)
        (began, first), (ends, second) = knots[at], knots[at + 1]
        slope = (second - first) / (ends - began)
        state = (expm(whole * (time - now)) @ [*state, first + slope * (now - began), slope])[:size]
        now, states[time] = time, state
    return np.array([states[time] for time in times])


def random_knots(draw, end):
    """Ramps, jumps and short pulses."""
    knots = [(0, draw.uniform(-1, 1))]
    while knots[-1][0] <= end:
        gap = draw.choice([0, draw.uniform(1e-3, 0.05), draw.uniform(0.2, 3)]) * (len(knots) % 2) or draw.uniform(
            0.01, 2
        )
        knots += [(knots[-1][0] + gap, draw.uniform(-1, 1))]
        if draw.random() < 0.3:
            knots += [(knots[-1][0], draw.uniform(-1, 1))]
    return [*knots, (knots[-1][0] + 1, 0)]


@pytest.mark.parametrize("seed", range(18))
def test_random_feedback_systems_follow_their_closed_form(model, tmp_path, seed):
    draw, count = random.Random(seed), 2 + seed % 3
    flags = "" if seed % 6 == 5 else 'canGetAndSetFMUstate="true"'
    declared = "input u=0", "input r=0", "state x=0", "parameter a=0", "parameter b=0"
    exact = "x += (a * x + b * u + r) * expm1(a * h) / a"
    kinds = [
        model("exchanged", *declared, calc="der_x = a * x + b * u + r", needs={"x": "x"}, flags=flags),
        model("stepped", *declared, step=exact, interface="cs", needs={"x": "x"}, flags=flags),
    ]
    while True:
        own = [-(10 ** draw.uniform(-1, 1)) for _ in range(count)]
        gains = [draw.choice([-1, 1]) * 10 ** draw.uniform(-0.3, 0.7) for _ in range(count)]
        a = np.diag(own) + np.diag(gains) @ np.roll(np.eye(count), 1, axis=0)
        if max(np.linalg.eigvals(a).real) < 0:
            break
    start = [draw.uniform(-1, 1) * (seed % 2) for _ in range(count)]
    fmus = [f"c{at}={draw.choice(kinds)}" for at in range(count)]
    wires = " ".join(f"c{(at - 1) % count}.x=c{at}.u" for at in range(count))
    values = " ".join(f"c{at}.a={own[at]} c{at}.b={gains[at]} c{at}.x={start[at]}" for at in range(count))
    system, knots = connect(tmp_path / "ring.ssp", fmus, wires, values), random_knots(draw, 8)
    (tmp_path / "in.csv").write_text("time,c0.r\n" + "".join(f"{time},{value}\n" for time, value in knots))

    interval = f"--output-interval={10 ** draw.uniform(-1.7, 0.9)}"
    rows = harness("simulate", system, "--stop-time=8", interval, "--input-file", tmp_path / "in.csv")
    found = np.array([numbers(rows, f"c{at}.x") for at in range(count)]).T
    right = exact_run(a, np.eye(count)[0], start, knots, numbers(rows, "time"))
    sizes = abs(exact_run(a, np.eye(count)[0], start, knots, list(np.linspace(0, 8, 81)))).max(axis=0)
    assert (abs(found - right) / sizes).max() < 1e-3


def spring(block, path, damping=0.2, stiffness=10, **options):
    fmus = [block("p", **options), block("v", **options)]
    return connect(path, fmus, "p.y=v.u v.y=p.u", f"p.b=1 p.c=1 p.x=1 v.c=1 v.a=-{damping} v.b=-{stiffness}")


@pytest.mark.parametrize("rolls_back", [True, False])
def test_a_damped_spring_decays_by_default_and_grows_at_the_fixed_step_of_a_rig(block, tmp_path, rolls_back):
    system, rows = spring(block, tmp_path / "s.ssp", rolls_back=rolls_back), ["--stop-time=10", "--output-interval=0.1"]
    assert last(system, "p.y", *rows) == pytest.approx(0.3634, abs=1e-3)
    done = run("fmu-harness", "simulate", system, *rows, "--step-size=0.1")
    assert max(numbers(done.stdout, "p.y")) > 30 and "coupling error" in done.stderr


def test_a_fit_of_a_system_finds_its_damping(block, tmp_path):
    rate, system = math.sqrt(9.75), spring(block, tmp_path / "s.ssp", 1.5, 9)
    swing = [(t, math.exp(-t / 2) * (math.cos(rate * t) + math.sin(rate * t) / 2 / rate)) for t in np.arange(0, 6, 0.1)]
    (tmp_path / "log.csv").write_text("time,p.y\n" + "".join(f"{time},{value}\n" for time, value in swing))
    found = json.loads(harness("fit", system, "--data", tmp_path / "log.csv", "--free=v.a", "--free=v.b"))
    assert found["values"] == pytest.approx({"v.a": -1, "v.b": -10}, rel=2e-3)


@pytest.mark.parametrize("tolerance", [1e-4, 1e-8])
def test_a_chain_at_rest_follows_a_ramp_to_the_tolerance(block, tmp_path, tolerance):
    values = "p.a=-1 p.b=1 p.c=1 q.a=-1 q.b=1 q.c=1"
    system = connect(tmp_path / "s.ssp", [block("p"), block("q")], "p.y=q.u", values)
    (tmp_path / "in.csv").write_text("time,p.u\n0,0\n10,1\n")
    more = ["--input-file", tmp_path / "in.csv", "--stop-time=10", "--output-interval=5", f"--tolerance={tolerance}"]
    assert last(system, "q.y", *more) == pytest.approx(0.8 + 1.2 * math.exp(-10), abs=tolerance)


@pytest.mark.parametrize("interval", [0.1, 0.37, 3])
def test_a_pulse_and_a_dither_between_rows_reach_the_rudder(tmp_path, interval):
    more = ["--input-file", tmp_path / "in.csv", "--stop-time=3", f"--output-interval={interval}"]
    (tmp_path / "in.csv").write_text("time,pwm_pct\n0,0\n1.01,0\n1.02,100\n1.08,100\n1.09,0\n")
    assert last(RUDDER, "angle_deg", *more) == pytest.approx(0.35, abs=2e-3)
    (tmp_path / "in.csv").write_text("time,pwm_pct\n" + "".join(f"{at / 20},{80 * (-1) ** at}\n" for at in range(61)))
    assert last(RUDDER, "angle_deg", *more) == pytest.approx(0, abs=0.02)


@pytest.mark.parametrize("more", [["--stop-time=1"], ["--stop-time=5", "--output-interval=0.13"]])
def test_a_system_steps_to_the_edges_of_a_pwm(model, tmp_path, more):
    edge = "if (t >= m->next) { y = !y; m->next += y ? 0.0025 : 0.0075; }"
    pwm = model("pwm", "discrete y", init="y = 1; m->timed = 1; m->next = 0.0025", event=edge, needs={})
    total = model("sum", "input u=0", "state x=0", calc="der_x = u", needs={"x": "x"})
    system = connect(tmp_path / "s.ssp", [pwm, total], "pwm.y=sum.u")
    assert last(system, "sum.x", *more) == pytest.approx(0.25 * float(more[0][12:]), rel=1e-5)


def test_components_with_fixed_steps_each_keep_their_own(model, tmp_path):
    def clock(name, step):
        code = {"calc": f"clock = ticks * {step}", "step": f"if (fabs(h - {step}) > 1e-9) return 3; ticks++"}
        experiment = f'stopTime="1" stepSize="{step}"'
        return model(name, "input u=0", "output clock", "local ticks", interface="fixed", experiment=experiment, **code)

    system = connect(tmp_path / "s.ssp", [clock("fast", 0.01), clock("slow", 0.1)], "fast.clock=slow.u")
    assert [last(system, f"{name}.clock") for name in ("fast", "slow")] == pytest.approx([1, 1])


@pytest.mark.parametrize("more", [[], ["--step-size=0.1"]])
def test_gains_that_go_back_and_forth_add_no_delay(model, tmp_path, more):
    clock = model("clock", "output y", calc="y = t", interface="cs", needs={})
    pins, needs = ("input u1=0", "input u2=0", "output y1", "output y2"), {"y1": "u1", "y2": "u2"}
    two = model("two", *pins, calc="y1 = u1; y2 = u2", interface="cs", needs=needs)
    wires = "clock.y=a.u1 a.y1=b.u1 b.y1=a.u2 a.y2=b.u2"
    assert last(connect(tmp_path / "s.ssp", [clock, f"a={two}", f"b={two}"], wires), "b.y2", *more) == 1


def test_a_loop_of_model_exchange_components_needs_no_rollback(model, tmp_path):
    options = {"needs": {"y": "u"}, "flags": ""}
    a = model("a", "input u=0", "output y", calc="y = 0.5 * u + 1 + t", **options)
    b = model("b", "input u=0", "output y", calc="y = u", **options)
    assert last(connect(tmp_path / "s.ssp", [a, b], "a.y=b.u b.y=a.u"), "a.y") == pytest.approx(4)


def test_a_crash_names_its_component_and_time_and_keeps_the_plot(model, tmp_path):
    pump = model("pump", "output y", calc="y = t", interface="cs", needs={})
    valve = model("valve", "input u=0", "output y", step="if (t >= 0.5) abort()", interface="cs", needs={})
    said = refusal(
        "simulate", connect(tmp_path / "s.ssp", [pump, valve], "pump.y=valve.u"), "--plot", tmp_path / "p.svg"
    )
    assert "in the component valve at t = 0.5" in said and "pump.y" in (tmp_path / "p.svg").read_text()
