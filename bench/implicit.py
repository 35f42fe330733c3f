"""Plants that solve equations: a pipe, and a pack of cells beside OpenModelica's."""

import json
import re
import shutil
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import build_peers
import fmpy
import numpy as np
from build_peers import ROOT, WORK
from fmpy.simulation import apply_start_values, instantiate_fmu
from scipy.linalg import expm
from stiff import build_ours

STOP, STEPS, ALLOWED = 3600.0, 60, 1e-6
TOLERANCES = [10.0**-it for it in range(3, 11)]
# Takes a tolerance, and gives the seconds spent in solving and the voltage after each step.
Entrant = Callable[[float], tuple[float, list[float]]]


def cells(count: int) -> tuple[np.ndarray, np.ndarray]:
    """The capacities and the resistances, as in Pack.mo."""
    numbers = np.arange(1, count + 1)
    return 40.0 + 7 * numbers % 20, 0.002 + 1e-4 * (3 * numbers % 11)


def exact_voltages(count: int) -> list[float]:
    capacities, resistances = cells(count)
    sources = np.c_[1.2 * np.eye(count), np.full(count, 3.0)]
    voltage = (sources.T @ (1 / resistances) - 20 * count * np.eye(count + 1)[-1]) / (1 / resistances).sum()
    rates = np.r_[(voltage - sources) / (3600 * capacities * resistances)[:, None], [np.zeros(count + 1)]]
    step, state = expm(rates * STOP / STEPS), np.r_[np.full(count, 0.8), 1]
    return [voltage @ (state := step @ state) for _ in range(STEPS)]


def export(count: int) -> tuple[Path, float]:
    """The example with another length, and the seconds that `build-fmu` takes for it."""
    folder, build_fmu = WORK / f"pack{count}", ROOT / "target/release/build-fmu"
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "src").mkdir(parents=True)
    runtime = f"fmu-runtime = {{ path = {json.dumps(str(ROOT / 'fmu-runtime'))}, default-features = false }}"
    (folder / "Cargo.toml").write_text(
        f'[package]\nname = "pack{count}"\nedition = "2024"\n[lib]\ncrate-type = ["cdylib"]\n'
        f"[dependencies]\n{runtime}\n[workspace]\n"
    )
    source = (ROOT / "examples/pack/src/lib.rs").read_text()
    (folder / "src/lib.rs").write_text(source.replace("Pack<12>", f"Pack<{count}>"))
    began = time.perf_counter()
    build_peers.run(build_fmu, cwd=folder, CARGO_TARGET_DIR=str(ROOT / "target"))
    return folder / f"dist/pack{count}.fmu", time.perf_counter() - began


def stepped(path: Path, values: dict[str, float]) -> Entrant:
    folder, described = fmpy.extract(path, WORK / "unpacked" / path.stem), fmpy.read_model_description(path)
    voltage = [it.valueReference for it in described.modelVariables if it.name == "voltage"]

    def run(tolerance: float) -> tuple[float, list[float]]:
        fmu, is_old = instantiate_fmu(folder, described, logger=lambda *_: None), described.fmiVersion == "2.0"
        apply_start_values(fmu, described, values)
        if is_old:
            fmu.setupExperiment(tolerance)
        fmu.enterInitializationMode(*([] if is_old else [tolerance]))
        fmu.exitInitializationMode()
        began, voltages = time.perf_counter(), []
        for step in range(STEPS):
            fmu.doStep(step * STOP / STEPS, STOP / STEPS)
            voltages += (fmu.getReal if is_old else fmu.getFloat64)(voltage)
        return time.perf_counter() - began, voltages

    return run


def ours(path: Path, count: int) -> Entrant:
    values = {"load": 20.0 * count}
    for number, (capacity, resistance) in enumerate(zip(*cells(count), strict=True), 1):
        values |= {f"cell[{number}].capacity": capacity, f"cell[{number}].resistance": resistance}
    return stepped(path, values)


def simulated(program: Path, method: str, tolerance: float) -> tuple[float, list[float]]:
    """By the program's own clock, without its start and its output."""
    flags = [f"-s={method}", f"-stopTime={STOP}", f"-stepSize={STOP / STEPS}", f"-tolerance={tolerance}"]
    log = subprocess.check_output([str(program), *flags, "-lv=LOG_STATS"], cwd=program.parent, text=True)
    seconds = sum(map(float, re.findall(r"([\d.e-]+)s +\[.*?\] (?:steps|solver|simulation)\b", log)))
    rows = np.loadtxt(program.with_name(f"{program.name}_res.csv"), delimiter=",", skiprows=1)
    return seconds, list(rows[1 : STEPS + 1, 1])


def best_time(entrant: Entrant, count: int) -> float:
    """At the loosest tolerance from which on every voltage is right."""
    exact = np.array(exact_voltages(count))
    is_right = [np.abs(entrant(it)[1] - exact).max() < ALLOWED for it in TOLERANCES]
    fitting = [it for at, it in enumerate(TOLERANCES) if all(is_right[at:])]
    return min(entrant(fitting[0])[0] for _ in range(7)) if fitting else float("nan")


def report(with_peers: bool) -> None:
    print("\na tank that drains through a pipe, in 1000 steps", flush=True)
    subprocess.run([build_ours("pipe")], check=True)
    (small, _), (large, building) = export(96), export(960)
    times = {"96 cells": best_time(ours(small, 96), 96), "960 cells": best_time(ours(large, 960), 960)}
    if with_peers:
        times["96, OpenModelica's FMU"] = best_time(stepped(build_peers.openmodelica("cvode", "Pack"), {}), 96)
        for method in ("dassl", "cvode", "ida", "gbode"):
            entrant = partial(simulated, build_peers.openmodelica_program("Pack"), method)
            times[f"96, OpenModelica's {method}"] = best_time(entrant, 96)
    print(f"\nan hour of a pack of unequal cells, within {ALLOWED:g} V; exporting 960 takes {building:.0f} s")
    for label, seconds in times.items():
        print(f"  {label:26} {seconds / times['96 cells']:7.1f} x {seconds * 1e3:8.2f} ms")
