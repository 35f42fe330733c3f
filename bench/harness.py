"""The speed and the memory of fmu-harness."""

import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from build_peers import ROOT

HARNESS = ROOT / "target/release/fmu-harness"


def measure(*command: str | Path, rounds: int = 3) -> tuple[float, int]:
    """The best time in seconds, and the peak memory in kB."""
    results = []
    for _ in range(rounds):
        began = time.perf_counter()
        done = subprocess.run(
            ["time", "--format=%M", *command], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True
        )
        results.append((time.perf_counter() - began, int(done.stderr.split()[-1])))
    return min(results)


def long_runs(folder: Path) -> None:
    (folder / "in.csv").write_text("time,pwm_pct\n" + "".join(f"{5 * k},{(-1) ** k * 90}\n" for k in range(2001)))

    def simulate(*program: str | Path, steps: int, rounds: int = 3) -> tuple[float, int]:
        times = ["--output-interval", "0.001", "--stop-time", str(steps // 1000)]
        files: list[str | Path] = ["--input-file", folder / "in.csv", "--output-file", folder / "out.csv"]
        return measure(*program, "simulate", ROOT / "dist/rudder.fmu", *times, *files, rounds=rounds)

    tenth, million, tenfold = (simulate(HARNESS, steps=10**power) for power in (5, 6, 7))
    fmpy = simulate(sys.executable, "-m", "fmpy.cli", steps=10**6, rounds=1)
    print("\nrudder.fmu with an input file, to CSV")
    print(f"  a million steps            {million[0]:6.2f} s  {million[1]} kB")
    print(f"  fmpy simulate over that    {fmpy[0] / million[0]:6.1f} x")
    for label, (more, less) in {"1e6 over 1e5": (million, tenth), "1e7 over 1e6": (tenfold, million)}.items():
        print(f"  {label} steps         {more[0] / less[0]:6.1f} x time  {more[1] / less[1]:.2f} x memory")


def model_exchange(folder: Path) -> None:
    """Each solver gets the loosest tolerance at which it ends within 1e-4 of a run at 1e-13."""
    build = [ROOT / "target/release/build-fmu", "-pfmu-auv", "--interface-type=me", "--out-dir", folder]
    subprocess.run([str(it) for it in build], cwd=ROOT, check=True, capture_output=True)
    # With an input file FMPy takes minutes, and stays far from that accuracy.
    turn = ["propeller_rpm 3000", "rudder_rad 0.3", "elevator_rad 0.1", "initial.phi 0.4"]
    flags: list[str | Path] = ["--stop-time", "2000", "--output-file", folder / "out.csv"]
    ours = [
        str(HARNESS),
        "simulate",
        str(folder / "auv-me.fmu"),
        *(f"--start-value={it.replace(' ', '=')}" for it in turn),
    ]
    fmpy = [sys.executable, "-m", "fmpy.cli", *ours[1:3], "--start-values", *" ".join(turn).split()]

    def final_x() -> float:
        return float(list(csv.DictReader((folder / "out.csv").open()))[-1]["x"])

    fine = ["--output-interval", "0.1"]
    measure(*ours, *flags, *fine, "--tolerance=1e-13", rounds=1)
    exact, seconds = final_x(), []
    print("\nauv-me.fmu for 2000 s, in a climbing turn, to CSV")
    for label, program, flag in [
        ("fmu-harness", ours, "--tolerance"),
        ("fmpy", fmpy, "--relative-tolerance"),
    ]:
        for digits in range(5, 13):
            taken, _ = measure(*program, *flags, *fine, flag, f"1e-{digits}", rounds=1)
            if (error := abs(final_x() / exact - 1)) < 1e-4:
                break
        seconds.append(taken)
        print(f"  {label:14} at 1e-{digits:<4} {taken / seconds[0]:6.1f} x {taken:6.2f} s  off by {error:.0e}")


def sweep() -> None:
    study = ["--random=vehicleMass_kg=1.5:2.5", "--draws=1000", "--output-variable=truth.positionWorldEnu_m"]
    command: list[str | Path] = [HARNESS, "sweep", ROOT / "dist/rdd2.fmu", *study]
    rounds = [[measure(*command, f"--threads={count}", rounds=1)[0] for count in (1, 2)] for _ in range(3)]
    ratios = sorted(one / two for one, two in rounds)
    print(f"\nsweep of 1000 RDD2 runs on {os.cpu_count()} cores")
    print(f"  two threads over one       {ratios[1]:6.2f} x in the median, from {ratios[0]:.2f} to {ratios[-1]:.2f}")


def latency(*flags: str) -> dict[str, float]:
    command = [HARNESS, "bench", ROOT / "dist/rdd2-arrays.fmu", "--output-interval=0.000625", "--json", *flags]
    figures: dict[str, float] = json.loads(
        subprocess.run([str(it) for it in command], capture_output=True, check=True).stdout
    )
    return figures


def deadlines() -> None:
    """The best of nine runs, so that what remains is the FMU's worst step and not the machine's."""
    skid = ["--start-value=initialGroundClearance_m=0.01", "--start-value=commands.motor=0.70 0.74 0.71 0.71"]
    crash = [
        "--start-value=initial.velocityWorldEnu_m_s=8 3 -25",
        "--start-value=initial.eulerRpy_rad=0.4 0.2 0",
        "--start-value=initialGroundClearance_m=1",
    ]
    vibration, tightest = "--start-value=enableRotorVibration=true", "--tolerance=1e-13"
    print("\nworst 0.625 ms step of the RDD2")
    for label, flags in {
        "skid": skid,
        "skid, vibration": [*skid, vibration],
        "skid, vibration, 1e-13": [*skid, vibration, tightest],
        "crash, vibration, 1e-13": [*crash, vibration, tightest],
    }.items():
        print(f"  {label:26} {min(latency(*flags)['worst_us'] for _ in range(9)):6.1f} µs")
    paced = latency(*skid, vibration, "--realtime", "--stop-time=10")
    print(f"  paced for 10 s             {paced['missed_deadlines']} of {paced['steps']} deadlines missed")


def report() -> None:
    with tempfile.TemporaryDirectory() as folder:
        long_runs(Path(folder))
        model_exchange(Path(folder))
    sweep()
    deadlines()
