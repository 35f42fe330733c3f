"""The RDD2's disturbances, and the sensors of rdd2-hil.fmu, against closed forms."""

import io
import json
import math

import numpy
import pytest
from support import HIL, RDD2, ROOT, flags, harness, numbers, refusal, run

GYRO, ACCEL = "gyroscope.angularVelocityBodyFlu_rad_s", "accelerometer.specificForceBodyFlu_m_s2"
WEIGHTLESS = "gravity_m_s2=0 initial.positionOffsetWorldEnu_m[3]=10"
NO_DRAG = "airframe.dragArea_m2=0 airframe.linearDrag_N_s_m=0 airframe.referenceArea_m2=0"


def simulate(fmu, values, names, stop, step, *more):
    """A row for each step, without its time."""
    given = [
        *flags("start-value", values),
        *flags("output-variable", names),
        f"--stop-time={stop}",
        f"--output-interval={step}",
    ]
    done = run("fmu-harness", "simulate", fmu, *given, *more)
    assert done.stderr == ""
    return numpy.loadtxt(io.StringIO(done.stdout), delimiter=",", skiprows=1, ndmin=2)[:, 1:]


def test_a_force_a_moment_and_the_wind_act_in_their_frames():
    turned = f"{WEIGHTLESS} initial.eulerRpy_rad[3]=1"
    pushed = f"{turned} {NO_DRAG} disturbance.forceWorldEnu_N[1]=3 disturbance.momentBodyFlu_N_m[3]=0.02"
    last = simulate(RDD2, pushed, "truth.velocityWorldEnu_m_s truth.eulerRpy_rad[3]", 2, 0.7)[-1]
    assert last == pytest.approx([3, 0, 0, 2], abs=1e-5)
    blown = simulate(RDD2, f"{turned} disturbance.windWorldEnu_m_s[2]=5", "truth.velocityWorldEnu_m_s", 300, 100)
    assert blown[-1] == pytest.approx([0, 5, 0], abs=1e-5)


def test_a_weak_rotor_gives_that_part_of_its_thrust_and_moment():
    values = f"{WEIGHTLESS} {NO_DRAG} initial.motorOmega_rad_s=500 disturbance.rotorEffectiveness[1]=0.25"
    rates = simulate(RDD2, values, "der(state.velocityBodyFlu_m_s[3]) der(state.angularVelocityBodyFlu_rad_s[3])", 0, 1)
    thrust = 8.54858e-6 * 500**2
    assert rates[0] == pytest.approx([3.25 * thrust / 2, 0.75 * 0.016 * thrust / 0.04])


@pytest.mark.parametrize("values", ["", "vehicleMass_kg=5 enableImuAntiAliasFilter=true"])
def test_a_start_at_rest_is_one_g_throughout(values):
    assert simulate(
        RDD2, f"startAtRest=true {values}", "imu.specificForceBodyFlu_m_s2[3]", 0.5, 0.001
    ) == pytest.approx(9.80665, abs=1e-5)


def allan(samples, count):
    means = samples[: len(samples) // count * count].reshape(-1, count, samples.shape[1]).mean(axis=1)
    return math.sqrt((numpy.diff(means, axis=0) ** 2).mean() / 2)


@pytest.mark.parametrize("step", [0.000625, 0.004, 0.0137, 0.25])
def test_noise_and_drift_have_their_allan_deviations_at_any_step(step):
    def deviations(values, count):
        rows = simulate(HIL, f"{WEIGHTLESS} {values}", f"{GYRO} {ACCEL}", 10_000 * step, step)[1:]
        return [allan(rows[:, :3], count), allan(rows[:, 3:], count)]

    for count in (1, 10):
        white = deviations("*.biasDrift=0", count)
        assert white == pytest.approx([it / math.sqrt(count * step) for it in (6.632e-5, 6.865e-4)], rel=0.05)
    assert deviations("*.noiseDensity=0", 20) == pytest.approx(
        [it * math.sqrt(20 * step / 3) for it in (1e-5, 1e-4)], rel=0.07
    )


def test_the_slow_sensors_have_their_values_and_scatter_and_follow_the_seed():
    names = (
        "barometer.pressure_Pa magnetometer.fieldBodyFlu_uT gps.velocityWorldEnu_m_s[1] gusts.velocityWorldEnu_m_s[2]"
    )
    values = "gusts.deviationWorldEnu_m_s=0.5 gusts.duration_s=0.05 initial.eulerRpy_rad[3]=1.5707963"
    rows = simulate(HIL, values, names, 100, 0.1)
    assert rows.mean(axis=0) == pytest.approx([95598.0, 21.5, -1.2, -43, 0, 0], abs=0.05, rel=2e-5)
    assert rows.std(axis=0) == pytest.approx([1, 0.04, 0.04, 0.04, 0.05, 0.5], rel=0.08)
    assert simulate(HIL, values, names, 1, 0.5) == pytest.approx(rows[:11:5], abs=1e-3)
    assert (simulate(HIL, f"{values} seed=2", names, 1, 0.5)[1] != rows[5]).all()


@pytest.mark.parametrize("delay", [0, 0.13, 0.6])
def test_the_gps_has_its_rate_and_its_delay(delay):
    values = f"{WEIGHTLESS} {NO_DRAG} initial.velocityWorldEnu_m_s=10"
    values += f" gps.positionError_m=0 gps.rate_Hz=5 gps.delay_s={delay}"
    stamp, latitude, longitude, altitude = simulate(HIL, values, "gps.timestamp_s gps.l* gps.altitude_m", 3.1, 0.31)[-1]
    way = 10 * (3 - delay)
    # A degree is 111,187 m of latitude and 75,495 m of longitude there.
    assert [stamp, altitude] == pytest.approx([3, 498.1 + way])
    assert [(latitude - 47.397742) * 111_187, (longitude - 8.545594) * 75_495] == pytest.approx([way, way], rel=1e-4)
    assert "at most 0.3" in refusal("simulate", HIL, "--start-value=gps.delay_s=0.4")


@pytest.mark.parametrize(
    "name", [f"{GYRO}[1]", f"{ACCEL}[1]", "barometer.pressure_Pa", "magnetometer.fieldBodyFlu_uT[1]", "gps.altitude_m"]
)
def test_each_sensor_sticks_fails_and_recovers(name, tmp_path):
    sensor = name.split(".")[0]
    (tmp_path / "in.csv").write_text(f"time,{sensor}.fault\n0,0\n1,2\n2,1\n3,0\n")
    rows = simulate(HIL, "", f"{name} {sensor}.valid", 4, 0.25, "--input-file", tmp_path / "in.csv")[1:].reshape(
        4, 4, 2
    )
    assert [len(set(second[:, 0])) for second in rows] == [4, 1, 1, 4]
    assert [second[:, 1].mean() for second in rows] == [1, 1, 0, 1]
    assert (rows[1, 0, 0], rows[2, 0, 0]) == (rows[0, 3, 0], 0)


@pytest.mark.parametrize(("height", "crashes"), [(0.3, 0), (2, 1)])
def test_a_fall_is_a_crash_past_its_speed_and_the_imu_keeps_to_its_range(height, crashes):
    rows = simulate(HIL, f"initial.positionOffsetWorldEnu_m[3]={height}", f"crashed {ACCEL}[3]", 2, 0.001)
    assert (rows[-1, 0], rows[:, 1].max()) == (crashes, 156.9)


def test_the_battery_gives_the_power_of_a_hover_until_it_is_empty():
    values = "commands.motor=0.688466 initial.motorOmega_rad_s=757.3126 initial.positionOffsetWorldEnu_m[3]=100"
    values += " battery.capacity_A_h=0.1"
    rows = simulate(
        HIL, values, "battery.voltage_V battery.current_A battery.usedCharge_A_h truth.velocityWorldEnu_m_s[3]", 22, 1
    )
    assert rows[:15, 0] * rows[:15, 1] == pytest.approx(2 * 9.80665 * 0.016 * 757.3126 / 0.8 + 5, rel=1e-3)
    assert rows[1, 2] == pytest.approx(rows[0, 1] / 3600, rel=0.01)
    assert abs(rows[14, 3]) < 0.1 < 5 < -rows[-1, 3]


def test_it_passes_the_strict_check():
    assert json.loads(harness("check", "--strict", "--json", HIL))["passed"]


def test_build_fmu_builds_in_other_start_values(tmp_path):
    build = ["build-fmu", "-pball", "-pservo", "--out-dir", tmp_path]
    run(*build, "--start-value=g=2.5", "--start-value=noise.deviation=0", cwd=ROOT)
    assert json.loads(harness("info", tmp_path / "ball.fmu", "--filter=g", "--json"))["variables"][0]["start"] == [
        "2.5"
    ]
    assert simulate(tmp_path / "ball.fmu", "", "v", 0.2, 0.2)[-1] == pytest.approx(-0.5)
    harness("check", "--strict", tmp_path / "ball.fmu")
    for flag, message in [
        ("gg=1", 'no plant here has a variable "gg"'),
        ("g=much", "is no Float64"),
        ("e=-1", "outside its range"),
        ("der(h)=1", "read-only"),
    ]:
        assert message in run(*build, f"--start-value={flag}", cwd=ROOT, status=1).stderr


@pytest.mark.parametrize("fmu", [RDD2, HIL])
def test_a_pinned_state_goes_on_as_an_unbroken_run_does(fmu):
    values = "commands.motor=0.75 startAtRest=true disturbance.wind*=3 disturbance.rotorEffectiveness[2]=0.99"
    unbroken = simulate(fmu, f"{values} disturbance.force*=0.5 disturbance.moment*=0.001", "", 1, 0.05)
    state = ROOT / f"tests/pinned/{fmu.stem}-disturbed.v1.state"
    assert simulate(fmu, "", "", 1, 0.05, "--initial-fmu-state-file", state) == pytest.approx(unbroken[10:], abs=1e-5)


def test_as_model_exchange_it_has_only_its_own_events_and_no_imu_noise(tmp_path):
    run("build-fmu", "-pfmu-rdd2-hil", "--interface-type=me", "--out-dir", tmp_path, cwd=ROOT)
    rate = "gyroscope.angularVelocityBodyFlu_rad_s[1]"
    rows = harness("simulate", tmp_path / "rdd2-hil-me.fmu", "--stop-time=0.2", f"--output-variable={rate}")
    assert len(numbers(rows, rate)) < 150 and max(map(abs, numbers(rows, rate))) < 1e-9
