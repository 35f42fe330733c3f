"""Model Exchange and `linearize`, on equations as other exporters write them."""

import json
import math

import pytest
from support import AUV, RUDDER, connect, harness, last, refusal, run


def test_a_discard_gets_a_shorter_step(model):
    tank = model("tank", "state x=1", calc="if (x < 0) return 2; der_x = 1e-3 - 1e3 * x / (1e-3 + x)")
    assert last(tank, "x") == pytest.approx(1e-9, abs=1e-8)


@pytest.mark.parametrize("at", [10000, 32200, 76600])
def test_a_pulse_that_the_rows_show_is_not_stepped_over(model, at):
    draw = f"t > {at} && t < {at} + 600 ? pow(sin(M_PI * (t - {at}) / 600), 2) : 0"
    tank = model("tank", "state x=330", calc=f"der_x = -({draw}) / 30", experiment='stopTime="86400" stepSize="60"')
    assert last(tank, "x") == pytest.approx(320, abs=0.01)


@pytest.mark.parametrize("first", [0, 0.125])
def test_every_announced_event_happens(model, first):
    tick = "if (t >= m->next && m->timed) n++, m->next += 0.25; m->timed = 1"
    assert last(model("m", "discrete n", init=f"m->next = {first}", event=tick), "n", "--stop-time=0.9") == 4


def test_an_input_is_never_taken_past_its_row(model, tmp_path):
    (tmp_path / "in.csv").write_text("time,u\n0,0\n0.1,1\n100,1\n")
    fmu = model("m", "input u=0", "state x=293", calc="if (u > 1) return 3; der_x = u")
    more = ["--input-file", tmp_path / "in.csv", "--stop-time=100", "--output-interval=1"]
    assert last(fmu, "x", *more) == pytest.approx(392.95)


def test_a_stiff_mode_that_is_switched_off_leaves_no_jacobian_behind(model):
    fmu = model("m", "state x=1", calc="der_x = t < 0.5 ? 1e9 * (2 - x) : -x")
    assert last(fmu, "x") == pytest.approx(2 * math.exp(-0.5), rel=1e-4)


def test_chattering_gets_a_word(model):
    relay = model(
        "m", "state x=0.3", "local s=1", calc="der_x = -s; z[0] = x + s * 1e-8", event="s = z[0] > 0 ? 1 : -1"
    )
    assert "chatters" in run("fmu-harness", "simulate", relay, "--stop-time=0.3001").stderr


def linearized(fmu, *more):
    done = run("fmu-harness", "linearize", fmu, *more)
    return json.loads(done.stdout), done.stderr


@pytest.mark.parametrize("interface", ["me", "cs"])
@pytest.mark.parametrize(
    ("start", "rate", "pole"),
    [
        (1.2e-6, "-1.2e-7 * pow(x / 1.2e-6, 5)", -0.5),
        (1e-8, "-1e-7 * x / (1e-8 + x)", -2.5),
        (0, "-1e-9 * tanh(x / 1e-9)", -1),
        (0, "-x * fabs(x)", 0),
        (1e-12, "-sqrt(x)", -5e5),
        (1e7, "1e9 - 1e9 - 1e-3 * x", -1e-3),
    ],
)
def test_differences_suit_a_state_of_any_size(model, interface, start, rate, pole):
    found, _ = linearized(model("m", f"state x={start}", calc=f"der_x = {rate}", interface=interface))
    assert found["A"] == [[pytest.approx(pole, rel=1e-3)]]


def test_a_jump_at_the_operating_point_is_named(model):
    assert "d der_x / d x grows" in linearized(model("m", "state x=0", calc="der_x = x > 0 ? -1 : 1"))[1]


@pytest.mark.parametrize("interface", ["me", "cs"])
@pytest.mark.parametrize("slope", [0, -2.5, -3])
def test_provided_derivatives_are_tested(model, interface, slope):
    flags = 'providesDirectionalDerivative="true"'
    found, said = linearized(
        model("m", "state x=1", calc="der_x = -3 * x", interface=interface, flags=flags, slope=slope)
    )
    assert found["A"] == [[pytest.approx(-3)]] and ("disagree" in said) == (slope != -3)


def test_an_fmu_that_hides_its_states_is_refused_and_a_static_one_is_not(model, tmp_path):
    pins = "input u=0", "output y", "local x"
    lag = model("lag", *pins, calc="y = x", step="x = u + (x - u) * exp(-h)", interface="cs")
    gain = model("gain", *pins, calc="y = 3 * u", interface="cs")
    assert "y follows earlier inputs" in refusal("linearize", lag)
    assert "in the component lag" in refusal("linearize", connect(tmp_path / "s.ssp", [gain, lag], "gain.y=lag.u"))
    assert linearized(gain)[0]["D"] == [[pytest.approx(3)]]


def test_a_moving_system_has_a_linear_model(tmp_path):
    values = "rudder.pwm_pct=50 auv.propeller_rpm=3000"
    boat = connect(tmp_path / "boat.ssp", [RUDDER, AUV], "rudder.angle_deg=auv.rudder_rad", values)
    assert json.loads(harness("linearize", boat, "--stop-time=3"))["A"][1][1] == pytest.approx(-4)
