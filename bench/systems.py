"""A coupled step beside ecos and libcosim, and a fit beside SciPy over FMPy."""

import csv
import json
import random
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import fmpy
import numpy
from build_peers import ROOT
from ecospy import EcosSimulation
from harness import HARNESS, measure
from libcosimpy.CosimExecution import CosimExecution
from libcosimpy.CosimLogging import CosimLogLevel, log_output_level
from scipy import optimize

STEP, STEPS = 0.001, 200_000
TRUTH = {"friction": 3.1, "actuator_gain": 0.16, "external_torque": 1.2}


def harness(*arguments: str | Path) -> str:
    return subprocess.run([HARNESS, *arguments], check=True, capture_output=True, text=True).stdout


def timed(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def coupled_step(folder: Path) -> None:
    """Each master takes all its steps in one call, and records nothing. Ours also reads one output."""
    build = [ROOT / "target/release/build-fmu", "-pfmu-auv", "-pfmu-rudder", "--fmi-version=2", "--out-dir", folder]
    subprocess.run([str(it) for it in build], cwd=ROOT, check=True, capture_output=True)
    system = folder / "boat.ssp"
    values = ["--start-value=auv.propeller_rpm=3000", "--start-value=rudder.external_torque=0.5"]
    fmus = (folder / "rudder-fmi2.fmu", folder / "auv-fmi2.fmu")
    harness("connect", *fmus, "--connect=rudder.angle_deg=auv.rudder_rad", *values, "--output-file", system)

    def ours() -> float:
        grid = [f"--step-size={STEP}", f"--stop-time={STEP * STEPS}", "--output-variable=auv.psi"]
        return STEPS / float(json.loads(harness("bench", system, *grid, "--json"))["steps_per_second"])

    def ecos() -> float:
        with EcosSimulation(ssp_path=str(system), step_size=STEP) as simulation:
            simulation.init(parameter_set="initialValues")
            return timed(lambda: simulation.step(STEPS))

    def libcosim() -> float:
        log_output_level(CosimLogLevel.ERROR)
        execution = CosimExecution.from_ssp_file(str(system), step_size=round(STEP * 1e9))
        return timed(lambda: execution.step(STEPS))

    best = [min(each) for each in zip(*([ours(), ecos(), libcosim()] for _ in range(3)), strict=True)]
    print("\none coupled step of the rudder and the AUV, as FMI 2")
    for label, seconds in zip(("fmu-harness", "ecos", "libcosim"), best, strict=True):
        print(f"  {label:26} {seconds / best[0]:6.1f} x {seconds / STEPS * 1e6:6.2f} µs")


def error_control(folder: Path) -> None:
    """The boat of docs/systems.md."""
    build = [ROOT / "target/release/build-fmu", "-phelm", "--out-dir", folder]
    subprocess.run([str(it) for it in build], cwd=ROOT, check=True, capture_output=True)
    wires = (
        "helm.command=rudder.pwm_pct rudder.angle_deg=auv.rudder_rad rudder.angle_deg=helm.angle auv.psi=helm.heading"
    )
    flags = [*(f"--connect={it}" for it in wires.split()), "--start-value=auv.propeller_rpm=3000"]
    fmus = (folder / "helm.fmu", ROOT / "dist/rudder.fmu", ROOT / "dist/auv.fmu")
    harness("connect", *fmus, *flags, "--start-value=helm.course=60", "--output-file", folder / "steered.ssp")
    command: list[str | Path] = [HARNESS, "simulate", folder / "steered.ssp", "--stop-time=40"]
    fixed, controlled = measure(*command, "--step-size=0.01")[0], measure(*command)[0]
    print("\nthe steered boat for 40 s, as a whole command")
    print(f"  error control over 10 ms   {controlled / fixed:6.1f} x {controlled:6.3f} s")


def write_log(folder: Path, fmu: Path) -> None:
    """20 s at 100 Hz, with noise."""
    commands = [(-1) ** second * (40 + 3 * second) for second in range(21)]
    (folder / "in.csv").write_text(
        "time,pwm_pct\n" + "".join(f"{k},{it}\n{k + 1},{it}\n" for k, it in enumerate(commands))
    )
    given = [f"--start-value={name}={value}" for name, value in TRUTH.items()]
    rows = csv.DictReader(
        harness("simulate", fmu, *given, "--input-file", folder / "in.csv", "--output-interval=0.01").splitlines()
    )
    noise = random.Random(1).gauss
    lines = (f"{it['time']},{commands[int(float(it['time']))]},{noise(float(it['angle_deg']), 0.05)}\n" for it in rows)
    (folder / "log.csv").write_text("time,pwm_pct,angle_deg\n" + "".join(lines))


def fit(folder: Path) -> None:
    """SciPy gets an FMU that is unpacked and instantiated already. Our time is that of the whole command."""
    fmu = ROOT / "dist/rudder.fmu"
    write_log(folder, fmu)
    log, unpacked = numpy.genfromtxt(folder / "log.csv", delimiter=",", names=True), fmpy.extract(str(fmu))
    description = fmpy.read_model_description(unpacked)
    instance = fmpy.instantiate_fmu(unpacked, description)
    run = {"model_description": description, "fmu_instance": instance, "output": ["angle_deg"], "output_interval": 0.01}

    def residuals(values: Any) -> Any:
        instance.reset()
        given = dict(zip(TRUTH, values, strict=True))
        return (
            fmpy.simulate_fmu(unpacked, start_values=given, input=log[["time", "pwm_pct"]], **run)["angle_deg"]
            - log["angle_deg"]
        )

    def scipy() -> list[float]:
        return list(optimize.least_squares(residuals, [4, 0.2, 0]).x)

    def ours() -> list[float]:
        return list(
            json.loads(harness("fit", fmu, "--data", folder / "log.csv", *(f"--free={it}" for it in TRUTH)))[
                "values"
            ].values()
        )

    best = [min(each) for each in zip(*([timed(ours), timed(scipy)] for _ in range(3)), strict=True)]
    print("\na fit of three rudder parameters to 2001 rows")
    for label, seconds, values in zip(("fmu-harness", "SciPy over FMPy"), best, (ours(), scipy()), strict=True):
        print(f"  {label:26} {seconds / best[0]:6.1f} x {seconds:6.3f} s  {', '.join(f'{it:.4f}' for it in values)}")


def report() -> None:
    with tempfile.TemporaryDirectory() as folder:
        coupled_step(Path(folder))
        error_control(Path(folder))
        fit(Path(folder))
