"""Runs the plants in each master, and prints how far each result is from ours. Usage: table.py FOLDER [MASTER…]"""

import csv
import io
import json
import math
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path

from drivers import Rows, Run

ROOT = Path(__file__).resolve().parents[2]
CO_SIMULATION_LIMIT = 1e-6
# An outside solver bounds the error of each step, and a run gathers thousands of those.
MODEL_EXCHANGE_LIMIT = 1e-5

MOTORS = {f"commands.motor[{index + 1}]": command for index, command in enumerate([0.5, 0.51, 0.54, 0.52])}
FLIGHT = [f"truth.{name}[{axis}]" for name in ("positionWorldEnu_m", "quaternionWorldBody") for axis in (1, 2, 3)]
RUNS = {
    "rudder": Run(0.125, 80, {"pwm_pct": 90}, ["angle_deg", "angular_vel_dps"]),
    "auv": Run(0.25, 80, {"propeller_rpm": 3000, "rudder_rad": 0.3, "elevator_rad": -0.1}, ["x", "y", "z", "psi"]),
    "rdd2": Run(1 / 64, 128, MOTORS, FLIGHT),
    "ball": Run(1 / 16, 64, {}, ["h", "v"]),
    "servo": Run(1 / 64, 64, {}, ["speed"]),
}
# CasADi runs no events, so its rudder stays short of the stop.
WITHOUT_EVENTS = {"rudder": replace(RUNS["rudder"], steps=60), "auv": RUNS["auv"], "rdd2": RUNS["rdd2"]}


@dataclass
class Cell:
    master: str
    driver: str
    suffix: str

    @property
    def runs(self) -> dict[str, Run]:
        return WITHOUT_EVENTS if self.master == "CasADi" else RUNS

    @property
    def is_exchange(self) -> bool:
        return self.suffix.endswith("-me")

    @property
    def interface(self) -> str:
        version = "FMI 2" if "fmi2" in self.suffix else "FMI 3"
        events = " with Event Mode" if self.driver.endswith("events") else ""
        return f"{version} {'ME' if self.is_exchange else 'CS'}{events}"

    def command(self, fmu: str, run: Run, scratch: str) -> list[str]:
        """To be run in the scratch folder, where it writes result.json."""
        Path(scratch, "run.json").write_text(json.dumps(asdict(run)))
        python = os.environ["PYFMI_PYTHON"] if self.master == "PyFMI" else sys.executable
        return [python, str(Path(__file__).with_name("drivers.py")), self.driver, fmu, "run.json", "result.json"]


CELLS = [
    Cell("FMPy", "fmpy", ""),
    Cell("FMPy", "fmpy_with_events", ""),
    *(Cell("FMPy", "fmpy", suffix) for suffix in ("-fmi2", "-me", "-fmi2-me")),
    *(Cell("ecos", "ecos", suffix) for suffix in ("", "-fmi2")),
    *(Cell("PyFMI", "pyfmi", suffix) for suffix in ("-fmi2", "-me", "-fmi2-me")),
    *(Cell("CasADi", "casadi", suffix) for suffix in ("-me", "-fmi2-me")),
    Cell("libcosim", "libcosim", "-fmi2"),
]


def ball_at(time: float, gravity: float = 9.81, restitution: float = 0.7) -> list[float]:
    """The closed form, for a drop from 1 m."""
    speed = math.sqrt(2 * gravity)
    takeoff = -speed / gravity
    while speed > 1e-9 and time > takeoff + 2 * speed / gravity:
        takeoff, speed = takeoff + 2 * speed / gravity, speed * restitution
    flight = time - takeoff
    return [speed * flight - gravity * flight**2 / 2, speed - gravity * flight] if speed > 1e-9 else [0, 0]


@cache
def expected(folder: Path, plant: str, is_exchange: bool) -> Rows:
    run = RUNS[plant]
    if plant == "ball":
        return [ball_at(time) for time in run.times]
    flags = [f"--start-value={name}={value}" for name, value in run.inputs.items()]
    if is_exchange:
        # With so short an inner step, the rudder's own scheme makes no difference.
        flags.append("--start-value=integration_step_s=1e-7" if plant == "rudder" else "--tolerance=1e-11")
    flags += [f"--stop-time={run.times[-1]}", f"--output-interval={run.step}"]
    command = [str(ROOT / "target/release/fmu-harness"), "simulate", str(folder / f"{plant}.fmu"), *flags]
    rows = csv.DictReader(io.StringIO(subprocess.run(command, check=True, capture_output=True, text=True).stdout))
    return [[float(row[name]) for name in run.outputs] for row in rows][1:]


def difference(folder: Path, cell: Cell, plant: str) -> float:
    """The largest one, each over 1 plus the size of its value. Infinite if the master fails."""
    run, fmu = cell.runs[plant], str(folder / f"{plant}{cell.suffix}.fmu")
    with tempfile.TemporaryDirectory() as scratch:
        command = cell.command(fmu, run, scratch)
        done = subprocess.run(command, cwd=scratch, capture_output=True, text=True, timeout=600)
        if done.returncode:
            print(f"{cell.master} fails on {fmu}:\n{done.stdout[-1500:]}{done.stderr[-1500:]}", file=sys.stderr)
            return math.inf
        found = json.loads(Path(scratch, "result.json").read_text())
    rows = zip(expected(folder, plant, cell.is_exchange)[: run.steps], found, strict=True)
    errors = [abs(theirs - ours) / (1 + abs(ours)) for row in rows for ours, theirs in zip(*row, strict=True)]
    return max(errors) if all(map(math.isfinite, errors)) else math.inf


def main(folder: Path, masters: list[str]) -> None:
    cells = [cell for cell in CELLS if not masters or cell.master in masters]
    if not cells:
        sys.exit(f"the masters are {', '.join(sorted({cell.master for cell in CELLS}))}")
    print(f"| master | interface | file | {' | '.join(RUNS)} |\n|{'---|' * (3 + len(RUNS))}")
    misses = 0
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        jobs = [{plant: pool.submit(difference, folder, cell, plant) for plant in cell.runs} for cell in cells]
        for cell, row in zip(cells, jobs, strict=True):
            found = {plant: job.result() for plant, job in row.items()}
            limit = MODEL_EXCHANGE_LIMIT if cell.is_exchange else CO_SIMULATION_LIMIT
            misses += sum(value > limit for value in found.values())
            texts = {plant: f"{value:.0e}" if value else "0" for plant, value in found.items()}
            columns = " | ".join(texts.get(plant, "not run") for plant in RUNS)
            print(f"| {cell.master} | {cell.interface} | `NAME{cell.suffix}.fmu` | {columns} |", flush=True)
    if misses:
        sys.exit(f"{misses} results are past their limit")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2:])
