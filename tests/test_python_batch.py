"""The Python package's batches, and the examples that use them."""

import shutil
import sys

import numpy as np
import pytest
from support import ARRAYS, RDD2, ROOT, RUDDER, connect, remembering, run

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("name", ["rudder", "rudder-fmi2", "rudder-me"])
def test_each_instance_is_a_single_run(package, variants, name, threads):
    fmu, frictions = package.open(variants / f"{name}.fmu"), np.linspace(1, 9, 10)
    commands = np.random.default_rng(1).uniform(-100, 100, (16, 10))
    batch = fmu.batch(10, start_values={"friction": frictions, "inertia": 2}, threads=threads)
    for row in commands:
        batch["pwm_pct"] = row
        batch.step(0.125)
        angles = batch["angle_deg"]
    assert list(batch.time) == [2] * 10
    for at in (0, 4, 9):
        inputs = {"time": np.arange(16) / 8, "pwm_pct": commands[:, at]}
        alone = fmu.simulate(
            stop_time=2, step_size=0.125, inputs=inputs, start_values={"friction": frictions[at], "inertia": 2}
        )
        assert angles[at] == (
            pytest.approx(alone["angle_deg"][-1], abs=1e-4) if "me" in name else alone["angle_deg"][-1]
        )


@pytest.mark.parametrize("path", [RDD2, ARRAYS])
def test_arrays_go_in_and_out_whole_or_by_element(package, path):
    batch = package.open(path).batch(4, start_values={"initial.eulerRpy_rad": [0, 0, 0.3], "startAtRest": True})
    assert batch["truth.rotationWorldBody"][:, 1, 0] == pytest.approx([np.sin(0.3)] * 4)
    batch["commands.motor"] = [0.1, 0.2, 0.3, 0.4]
    batch.step(0.01)
    batch["commands.motor[2]"] = [1, 0.9, 0.8, 0.7]
    batch.step(0.01)
    assert batch["commands.motor"].tolist() == [[0.1, it, 0.3, 0.4] for it in (1, 0.9, 0.8, 0.7)]


def test_a_reset_starts_some_again_and_leaves_the_others(package):
    batch = package.open(RUDDER).batch(4, start_values={"initial_angle_deg": [1, 2, 3, 4]})
    batch["pwm_pct"] = 100
    batch.step(1)
    before = batch["angle_deg"]
    batch["pwm_pct"] = -100
    batch.reset([False, True, False, False])
    batch.reset([3], start_values={"initial_angle_deg": [9], "inertia": 3})
    assert list(batch["angle_deg"]) == [before[0], 2, before[2], 9]
    batch.step(1)
    assert list(batch["pwm_pct"]) == [-100, 0, -100, 0] and list(batch.time) == [2, 1, 2, 1]
    assert list(batch["inertia"] == 3) == [False, False, False, True]


def test_an_instance_that_fails_raises_once_and_is_nan_until_it_is_reset(package):
    batch = package.open(RUDDER).batch(3)
    batch["pwm_pct"] = [100, np.inf, 100]
    with pytest.raises(package.FmuError, match="instance 1: .*pwm_pct"):
        batch.step(1)
    batch.step(1)
    assert list(np.isnan(batch["angle_deg"])) == list(batch.failed) == [False, True, False]
    assert batch.time[0] == 2 and "pwm_pct" in batch.messages[1]
    batch.reset(batch.failed)
    assert not batch.failed.any() and batch.messages == [""] * 3


@pytest.mark.parametrize("is_system", [False, True])
def test_instances_that_would_share_variables_do_not(package, tmp_path, is_system):
    path, prefix = remembering(tmp_path, "STATIC"), "b." * is_system
    if is_system:
        path = shutil.move(shutil.make_archive(path, "zip", path), tmp_path / "remembering.fmu")
        path = connect(tmp_path / "two.ssp", [f"a={path}", f"b={path}"], "")
    batch = package.open(path).batch(5, start_values={f"{prefix}k": np.arange(5)})
    batch.step(1)
    first = batch[f"{prefix}y"]
    assert first[1] > 0 and list(first) == [first[1] * it for it in range(5)]
    batch.reset([1])
    batch.step(1)
    assert batch[f"{prefix}y"][1] == first[1]


def test_a_mistake_is_named(package):
    fmu = package.open(RUDDER)
    batch = fmu.batch(3)
    with pytest.raises(KeyError, match="did you mean.*angle_deg"):
        batch["angle"]
    with pytest.raises(ValueError, match=r"pwm_pct has the shape \(2,\), but must have \(3,\)"):
        batch["pwm_pct"] = [1, 2]
    with pytest.raises(ValueError, match="inertia is no input"):
        batch["inertia"] = 1
    with pytest.raises(package.FmuError, match="instance 2: .*inertia is -1"):
        fmu.batch(3, start_values={"inertia": [1, 1, -1]})


def test_the_environment_passes_gymnasiums_checks_and_its_pilot_hovers(wheel):
    assert "100% of 64" in run(sys.executable, ROOT / "examples/gymnasium/hover.py", ARRAYS).stdout


def test_the_lqr_brings_a_thousand_vehicles_to_their_depth(wheel, tmp_path):
    printed = run(
        sys.executable, ROOT / "examples/lqr/depth.py", ROOT / "dist/auv.fmu", tmp_path / "envelope.svg"
    ).stdout
    assert printed.startswith("1000 of 1000 vehicles")
    assert "<svg" in (tmp_path / "envelope.svg").read_text()
