"""The Python package's runs, sweeps and studies, against the command."""

import json
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from support import (
    ARRAYS,
    AUV,
    RDD2,
    ROOT,
    RUDDER,
    columns,
    connect,
    environment,
    harness,
    numbers,
    python_in,
    remembering,
    run,
)

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture
def rudder(package):
    with package.open(RUDDER) as fmu:
        yield fmu


def table(text):
    return pd.DataFrame({name: numbers(text, name) for name in columns(text)})


@pytest.mark.parametrize("name", ["rudder.fmu", "rudder-fmi2-me.fmu", "boat.ssp"])
def test_a_run_has_the_commands_bits(package, variants, tmp_path, name):
    path, prefix = variants / name, ""
    if name.endswith(".ssp"):
        path, prefix = connect(tmp_path / name, [RUDDER, AUV], "rudder.angle_deg=auv.rudder_rad"), "rudder."
    inputs = {"time": np.linspace(0, 2, 7), f"{prefix}pwm_pct": 90 * np.sin(np.arange(7.0))}
    pd.DataFrame(inputs).to_csv(tmp_path / "in.csv", index=False)
    flags = ["--stop-time=2", f"--start-value={prefix}friction={1 / 3}", "--input-file", tmp_path / "in.csv"]
    ours = package.open(path).simulate(stop_time=2, start_values={f"{prefix}friction": 1 / 3}, inputs=inputs)
    pd.testing.assert_frame_equal(
        pd.DataFrame(ours), table(harness("simulate", path, *flags)), check_dtype=False, check_exact=True
    )


def test_arrays_have_their_shape_in_either_layout(package):
    motors = np.array([[0.7, 0.71, 0.72, 0.73], [0.8] * 4])
    options = {"stop_time": 0.5, "output_interval": 0.1, "inputs": {"time": [0, 1], "commands.motor": motors}}
    results = []
    for fmu in map(package.open, [RDD2, ARRAYS]):
        one = fmu.simulate(start_values={"initial.eulerRpy_rad": [0, 0, 0.3]}, **options)
        many = fmu.sweep({"initial.eulerRpy_rad": [[0, 0, 0], [0, 0, 0.3]]}, **options)
        assert one["truth.rotationWorldBody"].shape == (6, 3, 3) and one["truth.valid"].dtype == bool
        assert one["truth.rotationWorldBody"][0, 1, 0] == pytest.approx(np.sin(0.3))
        assert np.array_equal(many["truth.rotationWorldBody"][1], one["truth.rotationWorldBody"])
        results.append(one["truth.positionWorldEnu_m"])
    assert np.array_equal(*results)


def test_a_sweeps_rows_are_single_runs_and_a_failed_one_is_nan(package, rudder):
    options = {"stop_time": 1, "output_interval": 0.01, "outputs": ["angle_deg"]}
    inertias = np.r_[np.linspace(1, 3, 700), -1]
    with pytest.warns(package.FmuWarning, match="1 of 701 runs failed; run 700: .*inertia"):
        runs = rudder.sweep({"inertia": inertias}, start_values={"pwm_pct": 100}, **options)
    assert runs["angle_deg"].shape == (701, 101) and list(np.flatnonzero(runs.failed)) == [700]
    assert np.isnan(runs["angle_deg"][700]).all() and "inertia" in runs.messages[700]
    for at in (0, 333, 699):
        alone = rudder.simulate(start_values={"pwm_pct": 100, "inertia": inertias[at]}, **options)
        assert np.array_equal(runs["angle_deg"][at], alone["angle_deg"]) and np.array_equal(runs["time"], alone["time"])


def test_a_sweep_of_model_exchange_keeps_only_the_rows_of_the_grid(package, variants):
    runs = package.open(variants / "ball-me.fmu").sweep({"e": [0.5, 0.7]}, stop_time=1, output_interval=0.25)
    assert runs["h"].shape == (2, 5)
    fall = (2 / 9.81) ** 0.5
    assert runs["h"][1, 3] == pytest.approx(9.81 * (0.7 * fall - (0.75 - fall) / 2) * (0.75 - fall), abs=1e-5)


def test_a_crash_or_a_hang_leaves_the_interpreter_and_the_fmu_usable(package, tmp_path):
    fmu = package.open(remembering(tmp_path, "STATIC"))
    with pytest.raises(package.FmuError, match="crashed"):
        fmu.simulate(start_values={"k": -100})
    with pytest.raises(package.FmuError, match="time limit"):
        fmu.simulate(start_values={"k": -50}, time_limit=0.2)
    assert [list(fmu.simulate()["y"]) for _ in range(2)] == [[0, 1, 2, 3]] * 2
    with pytest.warns(package.FmuWarning, match="crashed"):
        assert list(fmu.sweep({"k": [2, -100, 3]}).failed) == [False, True, False]


@pytest.mark.parametrize(
    "call",
    [
        "simulate(start_values={'k': -50})",
        "sweep({'k': [1, -50]})",
        "trim('k', {'y': 1}, start_values={'k': -50}, stop_time=1)",
    ],
)
def test_ctrl_c_ends_a_call_and_leaves_nothing_behind(wheel, tmp_path, call):
    (tmp_path / "temp").mkdir()
    code = f"import fmu_harness, sys; fmu = fmu_harness.open(sys.argv[1]); print(flush=True); fmu.{call}"
    command = [sys.executable, "-c", code, remembering(tmp_path, "STATIC")]
    with subprocess.Popen(command, env=environment(TMPDIR=tmp_path / "temp"), stdout=-1, stderr=-1, text=True) as child:
        child.stdout.readline()
        time.sleep(0.5)
        child.send_signal(signal.SIGINT)
        assert child.communicate(timeout=60)[1].endswith("KeyboardInterrupt\n")
    assert list((tmp_path / "temp").iterdir()) == []


def test_other_threads_run_meanwhile_and_may_share_the_fmu(package, rudder, tmp_path):
    hanging, has_run = package.open(remembering(tmp_path, "STATIC")), threading.Event()
    threading.Timer(0.2, has_run.set).start()
    with pytest.raises(package.FmuError):
        hanging.simulate(start_values={"k": -50}, time_limit=1)
    assert has_run.is_set()
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(last_angle, [rudder] * 8)) == [last_angle(rudder)] * 8


def last_angle(fmu):
    return fmu.simulate(stop_time=1, start_values={"pwm_pct": 100})["angle_deg"][-1]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_an_fmu_pickles_with_its_files(package, tmp_path):
    (tmp_path / "copy.fmu").write_bytes(RUDDER.read_bytes())
    fmu = package.open(tmp_path / "copy.fmu")
    expected = last_angle(fmu)
    (tmp_path / "copy.fmu").unlink()
    with ProcessPoolExecutor(2, multiprocessing.get_context("fork")) as pool:
        assert list(pool.map(last_angle, [fmu] * 3)) == [expected] * 3
    assert last_angle(fmu) == expected
    assert pickle.loads(pickle.dumps(package.open(remembering(tmp_path, "STATIC")))).simulate()["y"][-1] == 3


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda it: it.simulate(start_values={"fricton": 1}), RuntimeError, 'did you mean "friction"'),
        (lambda it: it.simulate(start_values={"inertia": -1}), RuntimeError, "inertia is -1"),
        (lambda it: it.simulate(start_values={"inertia": [1, 2]}), RuntimeError, "inertia"),
        (lambda it: it.simulate(stop=1), TypeError, "no option 'stop'"),
        (lambda it: it.simulate(inputs={"time": [0, 1], "pwm_pct": [1]}), ValueError, "pwm_pct has 1 rows"),
        (lambda it: it.simulate(inputs={"time": [0], "pwm": [1]}), RuntimeError, 'did you mean "pwm_pct"'),
        (lambda it: it.simulate()["angle"], KeyError, "did you mean 'angle_deg'"),
        (lambda it: it.sweep({"friction": [1, 2], "inertia": [1]}), ValueError, "inertia has the shape"),
        (
            lambda it: it.sweep({"friction": np.ones((2, 3))}),
            RuntimeError,
            "friction: it takes 1 values in each run, not 3",
        ),
        (lambda it: it.sweep({"friction": np.ones(10**6)}, stop_time=1e4, output_interval=1e-3), MemoryError, "GB"),
        (lambda it: it.trim("pwm_pct", {"effective_pwm_pct": 500}), RuntimeError, "found no solution"),
    ],
)
def test_a_mistake_is_named(rudder, call, error, message):
    with pytest.raises(error, match=message):
        call(rudder)


def test_a_note_is_a_warning_at_the_callers_line(package, rudder):
    with pytest.warns(package.FmuWarning, match="overrides the start value") as caught:
        rudder.simulate(inputs={"time": [0], "pwm_pct": [1]}, start_values={"pwm_pct": 2})
    assert caught[0].filename == __file__


def test_trim_linearize_and_fit_are_the_commands(package, rudder, tmp_path):
    flags = ["--start-value=initial.u=1.5", "--free=propeller_rpm", "--target=der(u)=0"]
    arguments, start = ("propeller_rpm", {"der(u)": 0}), {"initial.u": 1.5}
    auv = package.open(AUV)
    assert auv.trim(*arguments, start_values=start).values == json.loads(harness("trim", AUV, *flags))["values"]
    model = auv.linearize(*arguments, start_values=start, dt=0.1)
    expected = json.loads(harness("linearize", AUV, *flags, "--dt=0.1"))
    assert all(np.array_equal(getattr(model, it), expected[it]) for it in expected)

    log = rudder.simulate(stop_time=2, start_values={"friction": 3, "pwm_pct": 80}, outputs=["angle_deg", "pwm_pct"])
    pd.DataFrame(log).to_csv(tmp_path / "log.csv", index=False)
    fitted = rudder.fit(log, "friction")
    assert (
        fitted.values == json.loads(harness("fit", RUDDER, "--data", tmp_path / "log.csv", "--free=friction"))["values"]
    )
    assert fitted.values["friction"] == pytest.approx(3)


def test_a_notebook_shows_the_variables_as_text(package, foreign):
    fmu = package.open(foreign("none", ('modelName="habits"', 'modelName="&lt;b&gt;"')))
    assert "&lt;b&gt;" in fmu._repr_html_() and "<b>" not in fmu._repr_html_()
    assert all(name in fmu._repr_html_() for name in fmu.variables)


def test_the_wheel_installs_elsewhere_and_brings_the_command(wheel, tmp_path):
    assert "abi3" in wheel.name
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "new")
    run(
        sys.executable,
        "-m",
        "pip",
        "--python",
        tmp_path / "new/bin/python",
        "install",
        "--no-compile",
        wheel,
        PYTHONPATH="",
    )
    (tmp_path / "dist").symlink_to(ROOT / "dist")
    alone = {"cwd": tmp_path, "PYTHONPATH": "", "PATH": os.defpath}
    run(tmp_path / "new/bin/python", "-c", python_in("README.md"), **alone)
    for flags in (["sweep", RUDDER, "--grid=friction=1,2"], ["simulate", RUDDER]):
        assert run(tmp_path / "new/bin/fmu-harness", *flags, **alone).stdout == harness(*flags)
    run(tmp_path / "new/bin/fmu-harness", "check", "--strict", RUDDER, **alone)
