"""`fmu-harness simulate`, `info`, `linearize` and `bench`."""

import json
import sys
import sysconfig
import xml.etree.ElementTree as ET
from pathlib import Path

import numpy as np
import pytest
from support import ARRAYS, AUV, RDD2, REFERENCE, ROOT, RUDDER, columns, harness, numbers, refusal, run


def test_rows_come_at_the_start_each_interval_and_the_stop():
    rows = harness("simulate", RUDDER, "--start-time", "-0.1", "--stop-time=0.35")
    assert columns(rows)["time"] == ["-0.1", "0", "0.1", "0.2", "0.3", "0.35"]
    assert len(columns(harness("simulate", RUDDER))["time"]) == 201


def test_outputs_come_in_the_order_given_by_name_array_or_pattern():
    names = ["truth.eulerRpy_rad[2]", "motorOmega_rad_s", "imu.timest*", "truth.rotationWorldBody[1,2]"]
    flags = ["--stop-time=0", *(f"--output-variable={name}" for name in names)]
    speeds = [f"motorOmega_rad_s[{i}]" for i in range(1, 5)]
    assert list(columns(harness("simulate", RDD2, *flags))) == ["time", names[0], *speeds, "imu.timestamp_s", names[3]]
    arrays = columns(harness("simulate", ARRAYS, *flags))
    assert list(arrays) == ["time", *names[:2], "imu.timestamp_s", names[3]]
    assert arrays["motorOmega_rad_s"] == ["0 0 0 0"]


@pytest.mark.parametrize("fmu", [RDD2, ARRAYS])
def test_arrays_and_elements_are_set_alike_in_both_layouts(fmu, tmp_path):
    (tmp_path / "in.csv").write_text("time,commands.motor[3]\n0,0.5\n")
    flags = ["--start-value=commands.motor=0.1 0.2 0.3 0.4", "--input-file", tmp_path / "in.csv", "--stop-time=0"]
    row = harness("simulate", fmu, *flags, "--output-variable=commands.motor").splitlines()[1]
    assert row.replace(" ", ",") == "0,0.1,0.2,0.5,0.4"


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--output-variable=angel_deg", 'did you mean "angle_deg"?'),
        ("--start-value=Friction=1", 'did you mean "friction"?'),
        ("--start-value=friction=fast", '"fast" is no Float64'),
        ("--start-value=inertia=0", "inertia is 0.0, but must be"),
        ("--start-value=initial_angle_deg=50", "must lie within the stops"),
        ("--output-interval=0", "not above 0"),
        ("--output-interval=1e-12", "past the limit"),
        ("--stop-time=-1", "before the start"),
    ],
)
def test_a_mistake_is_named_and_spares_the_old_result(flag, message, tmp_path):
    (tmp_path / "out.csv").write_text("old")
    assert message in refusal("simulate", RUDDER, flag, "--output-file", tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == "old"


def test_an_input_is_never_overwritten(tmp_path):
    (tmp_path / "in.csv").write_text("time,pwm_pct\n0,1\n")
    flags = ["--input-file=in.csv", "--output-file=./in.csv"]
    assert "overwritten" in refusal("simulate", RUDDER, *flags, cwd=tmp_path)


def test_two_outputs_cannot_share_a_file(tmp_path):
    assert "two outputs" in refusal("simulate", RUDDER, "--output-file=a", "--final-fmu-state-file=a", cwd=tmp_path)


def test_a_result_with_every_variable_can_be_compared(tmp_path):
    harness("simulate", ARRAYS, "--stop-time=0.1", "--output-variable=*", "--output-file=a.csv", cwd=tmp_path)
    assert harness("compare", "a.csv", "a.csv", cwd=tmp_path).startswith("pass")


def test_a_failed_run_keeps_its_rows_and_says_when_and_why(faulty, tmp_path):
    message = refusal("simulate", faulty("fails"), "--output-file", tmp_path / "out.csv")
    assert "at t = 0.5: fmi3DoStep returned Error: refused" in message
    assert numbers((tmp_path / "out.csv").read_text(), "time")[-1] == 0.5


@pytest.mark.parametrize(("fault", "status"), [("simulation", "SIGSEGV"), ("exits", "exit status: 0")])
def test_an_fmu_that_ends_its_process_is_an_error_and_the_rows_stay(fault, status, faulty, tmp_path):
    assert status in refusal("simulate", faulty(fault), "--output-file", tmp_path / "out.csv")
    assert numbers((tmp_path / "out.csv").read_text(), "time")[-1] == 0.5


def test_a_crash_in_an_exit_handler_is_only_a_warning(faulty):
    done = run("fmu-harness", "simulate", faulty("crashes-at-exit"))
    assert done.stdout == harness("simulate", faulty())
    assert done.stderr.startswith("warning: the FMU crashed after the work was done (signal: 6")


def test_an_fmu_may_end_the_run(faulty):
    assert numbers(harness("simulate", faulty("ends-early")), "time")[-1] == pytest.approx(0.4)


def test_a_run_goes_on_from_its_saved_state_with_the_same_digits(tmp_path):
    flags = ["simulate", RDD2, "--input-file", REFERENCE / "rdd2-takeoff/input.csv"]
    whole = harness(*flags, "--stop-time=2").splitlines()
    harness(*flags, "--stop-time=0.7", "--final-fmu-state-file", tmp_path / "state")
    resumed = harness(*flags, "--stop-time=2", "--initial-fmu-state-file", tmp_path / "state").splitlines()
    assert resumed[1:] == whole[141:]
    assert "belongs to the model" in refusal("simulate", AUV, "--initial-fmu-state-file", tmp_path / "state")


def test_calls_are_logged_on_request():
    log = run("fmu-harness", "simulate", RUDDER, "--stop-time=0.1", "--log-fmi-calls", "--tolerance=0.001").stderr
    assert "tolerance=Some(0.001)" in log
    assert "fmi3DoStep(currentCommunicationPoint=0, communicationStepSize=0.1) -> Ok" in log


def test_plots_and_step_responses(tmp_path):
    flags = ["--start-value=pwm_pct=100", "--stop-time=5", "--step-response=angular_vel_dps=5", "--plot=a.svg"]
    printed = harness("simulate", RUDDER, *flags, "--output-file=a.csv", cwd=tmp_path)
    assert printed == "angular_vel_dps: final value 5.000000, settling time 0.6 s, overshoot 0.000000\n"
    assert "angle_deg [deg]" in "".join(ET.parse(tmp_path / "a.svg").getroot().itertext())
    harness("simulate", RUDDER, "--stop-time=5", "--output-file=b.csv", cwd=tmp_path)
    assert harness("compare", "a.csv", "b.csv", "--plot=b.svg", status=1, cwd=tmp_path).startswith("FAIL: 1 of 4")
    assert "dashed: reference" in (tmp_path / "b.svg").read_text()


def test_late_times_get_labels_that_differ(tmp_path):
    flags = ["--start-time=1e9", "--stop-time=1000000010", "--output-variable=angle_deg", "--plot=a.svg"]
    harness("simulate", RUDDER, *flags, cwd=tmp_path)
    assert {"1000000002", "1000000004"} <= {text.strip() for text in ET.parse(tmp_path / "a.svg").getroot().itertext()}


def test_info_filters_its_table():
    table = harness("info", RDD2, "--filter=HOVER")
    assert "x86_64-linux" in table
    assert [line.split()[0][:5] for line in table.split("\n\n")[1].splitlines()] == ["name", *["hover"] * 3]
    (variable,) = json.loads(harness("info", ARRAYS, "--json", "--causality=input"))["variables"]
    assert (variable["name"], variable["shape"]) == ("commands.motor", [4])


def test_a_linear_model_goes_into_numpy():
    flags = ["--start-value=pwm_pct=50", "--stop-time=1", "--dt=0.1", "--output-variable=effective_pwm_pct"]
    model = json.loads(harness("linearize", RUDDER, *flags))
    assert (model["time"], model["states"]) == (1, ["angle_deg", "angular_vel_dps"])
    assert [model[name] for name in "ABCD"] == [[[0, 1], [0, -4]], [[0], [0.2]], [[0, 0]], [[1]]]
    assert np.array(model["Ad"])[1, 1] == pytest.approx(np.exp(-0.4))
    assert np.array(model["Bd"])[1, 0] == pytest.approx(0.05 * (1 - np.exp(-0.4)))


def test_both_layouts_linearize_alike():
    flags = ["--stop-time=0.5", "--output-variable=imu.specificForceBodyFlu_m_s2[3]", "--output-variable=truth.euler*"]
    assert harness("linearize", RDD2, *flags) == harness("linearize", ARRAYS, *flags)


def test_bench_counts_steps_and_paces_them():
    figures = json.loads(harness("bench", RUDDER, "--stop-time=0.3", "--realtime", "--json"))
    assert figures["steps"] == 3
    assert figures["real_time_factor"] <= 1
    assert 0 < figures["median_us"] <= figures["p99_us"] <= figures["p999_us"] <= figures["worst_us"]
    assert "missed deadlines  1000\n" in harness("bench", RUDDER, "--stop-time=1e-9", "--output-interval=1e-12")


def test_another_exporters_fmu_with_every_kind_of_variable(tmp_path):
    run(sys.executable, "-m", "pythonfmu3", "build", "-f", ROOT / "tests/foreign_model.py", "-d", tmp_path)
    (tmp_path / "in.csv").write_text("time,count_in,flag_in,text_in,vector_in\n0,1,false,a b,1 2\n1,7,TRUE,=1+1,3 4\n")
    flags = ["--input-file=in.csv", "--stop-time=1.5", "--output-interval=0.5", "--start-value=gear_in=high"]
    python = Path(sysconfig.get_config_var("LIBDIR")) / sysconfig.get_config_var("INSTSONAME")
    host = {"LD_PRELOAD": python, "PYTHONPATH": ":".join(sys.path)}
    assert columns(harness("simulate", "Echo.fmu", *flags, cwd=tmp_path, **host)) == {
        "time": ["0", "0.5", "1", "1.5"],
        "count": ["1", "1", "1", "7"],
        "flag": ["0", "0", "0", "1"],
        "text": ["a b", "a b", "a b", "'=1+1"],
        "gear": ["2"] * 4,
        "vector": ["1 2", "2 3", "3 4", "3 4"],
    }
