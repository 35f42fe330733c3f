"""The Python package: a sweep beside FMPy and the bare steps, its memory, and a closed loop beside C."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import exchanges
import fmpy
import fmu_harness
import numpy as np
from build_peers import ROOT
from fmpy.simulation import instantiate_fmu
from harness import measure

RUDDER, RDD2 = ROOT / "dist/rudder.fmu", ROOT / "dist/rdd2-arrays.fmu"
RUNS, CORES, VEHICLES, STEP = 10_000, len(os.sched_getaffinity(0)), 1000, 0.000625
SWEEP = """
import sys, fmu_harness, numpy
options = {"stop_time": 3, "output_interval": 0.01, "start_values": {"pwm_pct": 100}, "outputs": ["angle_deg"]}
fmu_harness.open(sys.argv[1]).sweep({"friction": numpy.linspace(2, 8, int(sys.argv[2]))}, **options)
"""


def timed(work: Callable[[], np.ndarray]) -> tuple[float, np.ndarray]:
    began, result = time.perf_counter(), work()
    return time.perf_counter() - began, result


def fmpy_loop(frictions: np.ndarray) -> np.ndarray:
    """One instance, which is reset for each run."""
    described, angles = fmpy.read_model_description(RUDDER), np.empty((len(frictions), 301))
    references = {it.name: it.valueReference for it in described.modelVariables}
    settings, angle = [references["friction"], references["pwm_pct"]], [references["angle_deg"]]
    with tempfile.TemporaryDirectory() as folder:
        fmu = instantiate_fmu(fmpy.extract(RUDDER, folder), described)
        for friction, row in zip(frictions, angles, strict=True):
            fmu.reset()
            fmu.setFloat64(settings, [friction, 100])
            fmu.enterInitializationMode()
            fmu.exitInitializationMode()
            row[0] = fmu.getFloat64(angle)[0]
            for step in range(300):
                fmu.doStep(step / 100, 0.01)
                row[step + 1] = fmu.getFloat64(angle)[0]
    return angles


def steps_alone(folder: Path) -> float:
    fmpy.extract(RUDDER, folder)
    includes = [f"-I{Path(fmpy.__file__).parent}/c-code", f"-I{folder}/extra/rs.fmu-runtime"]
    subprocess.run(["cc", "-O2", *includes, ROOT / "bench/steps.c", "-o", folder / "steps", "-ldl"], check=True)
    command = [str(folder / "steps"), str(folder / "binaries/x86_64-linux/rudder.so"), str(RUNS // CORES)]
    running = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(CORES)]
    return max(float(it.communicate()[0]) for it in running)


def sweeps() -> None:
    frictions = np.linspace(2, 8, RUNS)

    def sweep() -> np.ndarray:
        fmu, start = fmu_harness.open(RUDDER), {"pwm_pct": 100}
        runs = fmu.sweep(
            {"friction": frictions}, stop_time=3, output_interval=0.01, start_values=start, outputs="angle_deg"
        )
        return runs["angle_deg"]

    with ProcessPoolExecutor(CORES) as pool, tempfile.TemporaryDirectory() as folder:
        theirs, expected = timed(lambda: np.vstack(list(pool.map(fmpy_loop, np.array_split(frictions, CORES)))))
        rounds = [(timed(sweep)[0], steps_alone(Path(folder))) for _ in range(5)]
    ours, bare = map(min, zip(*rounds, strict=True))
    assert np.allclose(sweep(), expected, rtol=0, atol=1e-9)
    print(f"\n{RUNS} rudder runs of 300 steps with their trajectories, on {CORES} cores: {ours:.2f} s")
    print(f"  over an FMPy loop          {ours / theirs:6.3f} x\n  over the steps alone       {ours / bare:6.2f} x")
    for runs in (1, RUNS, 10 * RUNS):
        peak = measure(sys.executable, "-c", SWEEP, RUDDER, str(runs), rounds=1)[1] * 1024
        print(f"  memory besides the result  {(peak - runs * 301 * 8) / 1e6:6.1f} MB at {runs} runs")


def closed_loop(threads: int) -> tuple[float, float]:
    """The mission of missions/rdd2.h, with its outputs. Gives the seconds for one exchange, and the greatest height."""
    batch, names = fmu_harness.open(RDD2).batch(VEHICLES, threads=threads), exchanges.RDD2[1].split()
    noise = np.random.default_rng(0).uniform(-0.002, 0.002, (101, VEHICLES, 4))
    mixer = np.array([[1.0, 1, 1, 1], [-1, -1, 1, 1], [-1, 1, 1, -1]])
    from_position, from_velocity = (np.outer([0, 0, -gain], mixer[0]) for gain in (0.2, 0.1))
    from_angles, from_rates = (np.vstack([-gain * mixer[1:], np.zeros(4)]) for gain in (0.06, 0.012))
    began, steps, highest = time.perf_counter(), round(20 / STEP), 0.0
    for step in range(steps):
        t = step * STEP
        position, velocity, angles, rates, _, _ = (batch[name] for name in names)
        height = 0.1 + (t - 2) * 0.63 if t < 5 else 2 if t < 13 else 2 - (t - 13) * 0.45
        wishes = [0.6885 + 0.2 * height, 0.06 * (0.2 if 8 < t < 9 else 0.03 * (t > 15)), -0.012 * (11 < t < 12)]
        commands = position @ from_position + velocity @ from_velocity + angles @ from_angles + rates @ from_rates
        commands += noise[step % len(noise)] + wishes @ mixer
        batch["commands.motor"] = commands.clip(0, 1) if 2 <= t < 17 else 0
        batch.step(STEP)
        highest = max(highest, position[0, 2])
    return (time.perf_counter() - began) / steps / VEHICLES, highest


def report() -> None:
    sweeps()
    in_c = exchanges.race("rdd2", STEP, [exchanges.Entrant("one vehicle in C", RDD2, exchanges.RDD2)])[0] * 1e-9
    (one, highest), (two, _) = closed_loop(1), closed_loop(2)
    print(f"  each of {VEHICLES} under NumPy {one / in_c:6.2f} x {one * 1e9:10.1f} ns   {highest:.4g}")
    print(f"  a second core gains    {one / two:8.2f} x")
