"""Stepping a system: order, algebraic loops and error control, against closed forms."""

import json
import math
import shutil

import pytest
from support import AUV, RUDDER, columns, connect, flags, harness, numbers, refusal, run

LAG = "{0}.a=-{1} {0}.b={1} {0}.c=1"
HELM = "rudder.angle_deg=auv.rudder_rad rudder.angle_deg=helm.angle auv.psi=helm.heading helm.command=rudder.pwm_pct"


@pytest.fixture
def system(tmp_path):
    return lambda *arguments: connect(tmp_path / "system.ssp", *arguments)


def test_gains_add_no_delay_in_whatever_order_they_are_listed(system, block):
    fmus = [block("last", "gain"), block("middle", "unknown"), block("ramp")]
    path = system(fmus, "middle.y=last.u middle.u=ramp.y", "ramp.u=1 ramp.b=1 ramp.c=1 ramp.e=1 middle.d=2 last.d=3")
    rows = harness("simulate", path, "--output-interval=0.3")
    assert numbers(rows, "last.y") == pytest.approx([6 * (1 + time) for time in numbers(rows, "time")])


@pytest.mark.parametrize("kind", ["gain", "unknown"])
@pytest.mark.parametrize("gain", [0.5, -3, 4])
def test_an_algebraic_loop_is_named_and_solved(system, block, kind, gain):
    values = f"a.d={gain} a.a=-1 a.x=1 a.c=1 b.d=1"
    path = system([block("a", kind), block("b", kind)], "a.y=b.u b.y=a.u", values)
    done = run("fmu-harness", "simulate", path, "--output-interval=0.37")
    assert "algebraic loop b.y → a.u, a.y → b.u" in done.stderr
    expected = [math.exp(-time) / (1 - gain) for time in numbers(done.stdout, "time")]
    assert numbers(done.stdout, "b.y") == pytest.approx(expected, rel=1e-9)


def test_a_curved_loop_is_solved_and_one_without_a_solution_fails(system, block):
    path = system([block("a", "gain")], "a.y=a.u", "a.q=-1 a.a=-1 a.x=2 a.c=1")
    rows = harness("simulate", path, "--output-interval=0.5")
    roots = [math.sqrt(0.25 + 2 * math.exp(-time)) - 0.5 for time in (0, 0.5, 1)]
    assert numbers(rows, "a.y") == pytest.approx(roots, rel=1e-9)
    assert "no solution at the start for the algebraic loop a.y → a.u" in refusal(
        "simulate", path, "--start-value=a.q=1"
    )


def test_without_rollback_a_loop_is_refused_unless_it_is_only_undeclared(system, block):
    for kind in ("gain", "unknown"):
        path = system([block("a", kind, rolls_back=False), block("b", kind)], "a.y=b.u b.y=a.u", "a.d=0.5 b.d=1 b.e=1")
        assert "a.y → b.u can't be solved, as a can't roll back" in refusal("simulate", path)
    done = run("fmu-harness", "simulate", path, "--start-value=a.d=0", "--tolerance=1e-4")
    assert "may be an algebraic loop" in done.stderr


@pytest.mark.parametrize("interval", [0.1, 10 / 7, 10])
@pytest.mark.parametrize("tolerance", [1e-3, 1e-6])
def test_error_control_follows_an_oscillator_at_any_interval(system, block, interval, tolerance):
    path = system([block("x"), block("v")], "x.y=v.u v.y=x.u", "x.x=1 x.b=1 x.c=1 v.b=-4 v.c=1")
    rows = harness("simulate", path, "--stop-time=10", f"--output-interval={interval}", f"--tolerance={tolerance}")
    expected = [math.cos(2 * time) for time in numbers(rows, "time")]
    assert numbers(rows, "x.y") == pytest.approx(expected, abs=20 * tolerance)


@pytest.mark.parametrize("rate", [2, 300])
def test_error_control_sees_a_fast_lag_behind_a_ramp(system, block, rate):
    path = system(
        [block("ramp"), block("lag")], "ramp.y=lag.u", "ramp.u=1 ramp.b=1 ramp.c=1 " + LAG.format("lag", rate)
    )
    rows = harness("simulate", path, "--stop-time=5", "--output-interval=2.5", "--tolerance=1e-6")
    expected = [time + math.expm1(-rate * time) / rate for time in (0, 2.5, 5)]
    assert numbers(rows, "lag.y") == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("suffixes", [("", ""), ("-fmi2", ""), ("-fmi2-me", "-fmi2")])
def test_with_error_control_the_rudder_and_the_auv_are_the_boat(system, variants, tmp_path, suffixes):
    fmus = [variants / f"{name}{suffix}.fmu" for name, suffix in zip(("rudder", "auv"), suffixes, strict=True)]
    (tmp_path / "in.csv").write_text("time,rudder.pwm_pct\n0,100\n10,100\n10,-100\n30,-100\n30,100\n")
    common = ["--input-file", tmp_path / "in.csv", "--start-value=auv.propeller_rpm=3000", "--stop-time=40"]
    path = system(fmus, "rudder.angle_deg=auv.rudder_rad")
    ours = harness("simulate", path, *common, "--output-interval=2.5", "--tolerance=1e-6")
    boat = harness("simulate", variants / "boat.fmu", *common, "--output-interval=2.5")
    assert numbers(ours, "rudder.angle_deg") == pytest.approx(numbers(boat, "rudder.angle_deg"), abs=0.02)
    assert numbers(ours, "auv.psi") == pytest.approx(numbers(boat, "auv.psi"), abs=math.radians(0.02))


def test_the_helm_steers_its_course(system, variants):
    path = system([variants / "helm.fmu", AUV, RUDDER], HELM, "auv.propeller_rpm=3000 helm.course=60")
    done = run("fmu-harness", "simulate", path, "--stop-time=60")
    assert done.stderr == ""
    assert math.degrees(numbers(done.stdout, "auv.psi")[-1]) == pytest.approx(60, abs=1)


def test_a_component_that_ends_the_run_or_fails_is_named(system, block):
    path = system([block("a"), RUDDER], "a.y=rudder.pwm_pct", "a.ends_at=0.5")
    done = run("fmu-harness", "simulate", path, "--output-interval=0.25")
    assert numbers(done.stdout, "time") == [0, 0.25, 0.5]
    assert "the component a ended the run at t = 0.5" in done.stderr
    assert "in the component rudder" in refusal("simulate", path, "--start-value=rudder.inertia=-1")
    assert "rudder.pwm_pct is driven by a.y" in refusal("simulate", path, "--start-value=rudder.pwm_pct=1")


def test_components_of_one_fmu_share_nothing(system, foreign, tmp_path):
    fmu = shutil.move(shutil.make_archive(tmp_path / "shares", "zip", foreign("shares")), tmp_path / "shares.fmu")
    rows = harness("simulate", system([f"one={fmu}", f"two={fmu}"], "", "two.k[1,1]=3 two.u=1 one.gear=2"))
    assert [numbers(rows, name)[-1] for name in ("one.y", "two.y")] == [1, 4]


def test_every_command_takes_a_system(system, block, tmp_path):
    path = system([block("a"), block("b")], "a.y=b.u", f"a.u=1 {LAG.format('a', 2)} {LAG.format('b', 3)}")
    info = json.loads(harness("info", path, "--json"))
    assert info["components"] == ["a", "b"]
    kinds = {it["name"]: (it["causality"], it["start"]) for it in info["variables"]}
    assert (kinds["a.u"], kinds["b.u"]) == (("input", ["1"]), ("local", []))
    rows = columns(harness("sweep", path, "--grid=a.u=1,2", "--stop-time=20"))
    assert [float(it) for it in rows["final(b.y)"]] == pytest.approx([1, 2])
    assert json.loads(harness("bench", path, "--json"))["steps"] == 500
    harness("simulate", path, "--start-value=b.a=-5", "--output-file", tmp_path / "log.csv")
    assert json.loads(harness("fit", path, "--data", tmp_path / "log.csv", "--free=b.a"))["values"] == pytest.approx(
        {"b.a": -5}
    )
    steady = harness("trim", path, *flags("free", "a.x b.x"), *flags("target", "der(a.x)=0 der(b.x)=0"))
    assert json.loads(steady)["values"] == pytest.approx({"a.x": 1, "b.x": 1})
    assert "check each of its FMUs" in refusal("check", path)


def test_a_loop_that_only_infinity_solves_is_refused_and_a_long_step_gets_a_warning(system, block):
    path = system([block("a", "gain")], "a.y=a.u", "a.d=1 a.e=1")
    assert "no solution at the start" in refusal("simulate", path)
    assert numbers(harness("simulate", path, "--start-value=a.d=0.99999"), "a.y")[-1] == pytest.approx(1e5)
    path = system([RUDDER, AUV], "rudder.angle_deg=auv.rudder_rad")
    long_steps = ["--step-size=10", "--start-value=rudder.pwm_pct=50"]
    assert "at the fixed step of 10 s" in run("fmu-harness", "simulate", path, *long_steps).stderr
