"""`fmu-harness trim`, and `linearize` at its results."""

import json
import math

import numpy
import pytest
from support import ARRAYS, AUV, RDD2, flags, harness, numbers, refusal, repack, run

TURN = [
    *flags("free", "propeller_rpm rudder_rad initial.u initial.r"),
    *flags("target", "u=1.5 r=0.1 der(u)=0 der(r)=0"),
]
HOVER = [
    "--start-value=initialGroundClearance_m=10",
    *flags("free", "commands.motor initial.motorOmega_rad_s"),
    *flags(
        "target", "der(motorOmega_rad_s)=0 der(state.velocityBodyFlu_m_s)=0 der(state.angularVelocityBodyFlu_rad_s)=0"
    ),
]


def without_derivatives(fmu, path):
    def change(files):
        for kind in (b"Directional", b"Adjoint"):
            files["modelDescription.xml"] = files["modelDescription.xml"].replace(b"provides" + kind, b"lacks" + kind)

    return repack(fmu, path, change)


@pytest.mark.parametrize("suffix", ["", "-me", "-fmi2", "-fmi2-me"])
@pytest.mark.parametrize("has_derivatives", [True, False])
def test_the_auv_trims_from_a_propeller_at_rest(variants, tmp_path, suffix, has_derivatives):
    fmu = variants / f"auv{suffix}.fmu"
    fmu = fmu if has_derivatives else without_derivatives(fmu, tmp_path / "plain.fmu")
    result = json.loads(harness("trim", fmu, *TURN))
    assert result["values"]["propeller_rpm"] == pytest.approx(2109.54, abs=0.005)
    assert result["values"]["rudder_rad"] == pytest.approx(0.34709, abs=5e-6)
    assert max(map(abs, result["residuals"].values())) < 1e-9


@pytest.mark.parametrize("fmu", [RDD2, ARRAYS])
def test_the_rdd2_hovers_and_its_linear_model_predicts_a_step_of_each_motor(fmu, tmp_path):
    harness("trim", fmu, *HOVER, "--output-file", tmp_path / "hover.json")
    hover, start = math.sqrt(2 * 9.80665 / 4 / 8.54858e-6) / 1100, ["--start-value-file", tmp_path / "hover.json"]
    assert json.loads((tmp_path / "hover.json").read_text())["values"]["commands.motor[3]"] == pytest.approx(hover)
    watched = flags("output-variable", "truth.velocityWorldEnu_m_s[3] truth.eulerRpy_rad[?]")
    done = run("fmu-harness", "linearize", fmu, *HOVER, *watched, "--dt=0.3", "--minimal")
    model = json.loads(done.stdout)
    assert "steady" not in done.stderr
    assert not [name for name in model["states"] if "filtered" in name or "position" in name]
    for motor in range(4):
        step = f"--start-value=commands.motor[{motor + 1}]={hover + 1e-5}"
        rows = harness("simulate", fmu, *start, step, *watched, "--stop-time=0.3", "--tolerance=1e-10")
        predicted = numpy.array(model["C"]) @ numpy.array(model["Bd"])[:, motor] * 1e-5
        assert [numbers(rows, name)[-1] for name in model["outputs"]] == pytest.approx(predicted, rel=1e-3)


def test_linearize_warns_of_rotors_at_rest_but_not_of_a_steady_turn():
    done = run("fmu-harness", "linearize", RDD2, "--start-value=commands.motor=0.688")
    assert "far from steady: der(motorOmega_rad_s[1])" in done.stderr
    done = run("fmu-harness", "linearize", AUV, *TURN)
    model = json.loads(done.stdout)
    assert (done.stderr, model["unsteady"]) == ("", [])
    assert dict(zip(model["states"], model["xdot0"], strict=True))["psi"] == pytest.approx(0.1)


@pytest.mark.parametrize("suffix", ["", "-me", "-fmi2", "-fmi2-me"])
def test_differences_give_the_matrices_that_derivatives_do(variants, tmp_path, suffix):
    fmu, point = (
        variants / f"auv{suffix}.fmu",
        [*flags("start-value", "propeller_rpm=2500 rudder_rad=0.2 elevator_rad=0.1"), "--stop-time=5"],
    )
    exact = json.loads(harness("linearize", fmu, *point))
    done = run("fmu-harness", "linearize", without_derivatives(fmu, tmp_path / "plain.fmu"), *point)
    assert "from differences" in done.stderr
    for name in "ABCD":
        assert numpy.array(json.loads(done.stdout)[name]) == pytest.approx(numpy.array(exact[name]), rel=1e-5, abs=1e-6)


def test_differences_refuse_states_that_nothing_sets(tmp_path):
    assert "nothing sets the state" in refusal("linearize", without_derivatives(RDD2, tmp_path / "plain.fmu"))


@pytest.mark.parametrize("size", [1e-12, 1, 1e9])
def test_a_root_is_found_at_any_scale_and_on_the_side_that_the_range_allows(block, size):
    fmu = block("square", "gain", u_range='max="0"')
    result = harness("trim", fmu, f"--start-value=q={size}", "--free=u", f"--target=y={7 * size}")
    assert json.loads(result)["values"]["u"] == pytest.approx(-math.sqrt(7), rel=1e-8)


def test_no_solution_is_exit_1_names_the_worst_target_and_is_no_start_value(block, tmp_path):
    fmu, file = block("lag", u_range='min="-1" max="2"'), tmp_path / "trim.json"
    given = [*flags("start-value", "a=-1 b=1 c=1"), *flags("free", "u x"), "--output-file", file]
    done = run("fmu-harness", "trim", fmu, *given, *flags("target", "y=100 der(x)=0"), status=1)
    assert "the worst target, y, is off by" in done.stderr
    assert "u is at its limit of 2" in done.stderr
    assert "found no solution" in refusal("simulate", fmu, "--start-value-file", file)
    harness("trim", fmu, *given, *flags("target", "y=1.5 der(x)=0"))
    assert numbers(harness("simulate", fmu, "--start-value-file", file), "y") == pytest.approx([1.5] * 501)


def test_a_target_may_be_for_a_later_time_and_spare_freedom_is_named(block):
    given = [block("lag"), *flags("start-value", "a=-1 b=1 c=1"), "--stop-time=2", "--target=y=1"]
    assert json.loads(harness("trim", *given, "--free=u"))["values"]["u"] == pytest.approx(-1 / math.expm1(-2))
    assert "fix only 1 of the 2" in run("fmu-harness", "trim", *given, "--free=u", "--free=x").stderr
    assert 'did you mean "initial.u"' in refusal("trim", AUV, "--free=u", "--target=u=1")


def test_a_large_offset_hides_no_miss_and_a_far_root_is_reached(block):
    given = [block("gain", "gain"), "--free=u", "--stop-time=1", *flags("start-value", "d=1 e=5e6")]
    assert (
        "off by -3.75"
        in run("fmu-harness", "trim", *given, "--start-value=q=-1", "--target=y=5000004", status=1).stderr
    )
    far = harness("trim", *given, "--start-value=u=1e-3", "--target=y=6e6")
    assert json.loads(far)["values"]["u"] == pytest.approx(1e6)
