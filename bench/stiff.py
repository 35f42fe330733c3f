"""The time to five correct digits of stiff problems, beside SUNDIALS CVODE."""

import json
import os
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from build_peers import ROOT, sundials

ROUNDS = 25
TOLERANCES = [10 ** (-exponent / 4) for exponent in range(44, 11, -1)]
# CVODE gets the best of these ratios of its absolute tolerance to its relative one.
ABSOLUTE_SHARES = (1, 1e-3, 1e-6)
# The stop time and the state there: the motor's closed form, and else the published values.
PROBLEMS = {
    "robertson": (40, [0.7158270687193, 9.185534764557e-6, 0.2841637457458]),
    "motor": (2, [0.525190631, 229.496191]),
    "hires": (
        321.8122,
        [7.371312573e-4, 1.442485726e-4, 5.888729741e-5, 1.175651343e-3]
        + [2.386356199e-3, 6.238968253e-3, 2.849998395e-3, 2.850001605e-3],
    ),
    "van-der-pol": (2, [1.706167732170483, -0.8928097010247975]),
    "oregonator": (360, [1.000814870318523, 1228.178521549917, 132.0554942846706]),
}

Command = list[str]


def solve(command: Command) -> tuple[float, list[float]]:
    """The nanoseconds and the final state, which is empty after a failure."""
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    nanoseconds, *state = map(float, done.stdout.split() or ["inf"])
    return nanoseconds, state


def loosest(command_at: Callable[[float], Command], expected: list[float]) -> Command | None:
    """The last command before the first that misses five digits, so that a lucky hit can't count."""
    sufficient = None
    for command in map(command_at, TOLERANCES):
        _, state = solve(command)
        if not state or any(abs(found / right - 1) > 1e-5 for found, right in zip(state, expected, strict=True)):
            break
        sufficient = command
    return sufficient


def build_ours(name: str) -> str:
    """Builds one of the runtime's benchmarks as build-fmu builds a plant, and returns its path."""
    command = ["cargo", "bench", "--no-run", "-p", "fmu-runtime", "--bench", name, "--message-format=json"]
    settings = {"CARGO_PROFILE_BENCH_CODEGEN_UNITS": "1"}
    command.append(f"--target-dir={ROOT / 'target/bench'}")
    lines = subprocess.check_output(command, env=os.environ | settings, text=True).splitlines()
    return str(next(filter(None, (json.loads(line).get("executable") for line in lines))))


def build_cvode(folder: Path) -> str:
    program = str(folder / "cvode")
    prefix = sundials()
    paths = [f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib"]
    libraries = ["-lsundials_cvode", "-lsundials_core", "-lm"]
    subprocess.run(["cc", "-O3", *paths, ROOT / "bench/cvode.c", "-o", program, *libraries], check=True)
    return program


def race(problem: str, ours: str, cvode: str) -> None:
    stop, expected = PROBLEMS[problem]
    our_command = loosest(lambda tolerance: [ours, problem, f"{tolerance:.2g}", str(stop)], expected)
    assert our_command, f"{problem} is wrong even at the tightest tolerance"

    def theirs(share: float) -> Command | None:
        return loosest(lambda it: [cvode, problem, f"{it:.2g}", str(stop), f"{it * share:.2g}"], expected)

    commands = [our_command, *filter(None, map(theirs, ABSOLUTE_SHARES))]
    rounds = [[solve(command)[0] for command in commands] for _ in range(ROUNDS)]
    our_time, *their_times = (min(times) for times in zip(*rounds, strict=True))
    their_time, their_command = min(zip(their_times, commands[1:], strict=True))
    print(
        f"  {problem:12} {our_time / their_time:5.2f} x {our_time / 1e3:8.1f} us at {our_command[2]:8}"
        f" CVODE {their_time / 1e3:8.1f} us at {their_command[2]}, {their_command[4]}",
        flush=True,
    )


def report() -> None:
    ours = build_ours("stiff")
    print("\nstiff problems to five digits, over CVODE")
    with tempfile.TemporaryDirectory() as folder:
        cvode = build_cvode(Path(folder))
        for problem in PROBLEMS:
            race(problem, ours, cvode)
