"""`fmu-harness sweep`, alone and on Dask."""

import math
import sys
from statistics import fmean, stdev

import pytest
from support import ROOT, RUDDER, columns, harness, numbers, refusal, remembering, run

BASE = [RUDDER, "--start-value=pwm_pct=100", "--stop-time=6", "--output-variable=angular_vel_dps"]
STUDY = [*BASE, "--grid=inertia=0,0.5", "--random=friction=4:8", "--draws=11", "--seed=7"]


def test_a_grid_is_every_combination():
    rows = harness("sweep", *BASE, "--grid=friction=4:8:3", "--grid=actuator_gain=0.1,0.2")
    assert numbers(rows, "friction") == [4, 4, 6, 6, 8, 8]
    assert numbers(rows, "final(angular_vel_dps)") == pytest.approx([2.5, 5, 10 / 6, 20 / 6, 1.25, 2.5])
    assert numbers(rows, "min(angular_vel_dps)") == [0] * 6


def test_a_failed_run_is_a_row():
    table = columns(harness("sweep", *STUDY))
    assert table["status"] == ["failed"] * 11 + ["ok"] * 11
    assert "inertia is 0.0" in table["message"][0]
    assert len({float(value) for value in table["friction"] if 4 <= float(value) < 8}) == 22


@pytest.mark.parametrize("threads", [1, 3])
def test_a_run_that_crashes_is_a_row(threads, faulty, tmp_path):
    rates = [20, *[2] * 30, 30, 40, 3, 50]
    flags = [f"--grid=k={','.join(map(str, rates))}", f"--threads={threads}"]
    (tmp_path / "tmp").mkdir()
    fmu, file = faulty("crashes-if-stiff"), tmp_path / "out.csv"
    done = run("fmu-harness", "sweep", fmu, *flags, "--output-file", file, TMPDIR=tmp_path / "tmp")
    assert done.stderr == "4 of 35 runs failed; the message column says why\n"
    assert not any((tmp_path / "tmp").iterdir())
    assert harness("sweep", fmu, *flags) == file.read_text()

    sound_rows = harness("sweep", faulty(), *flags).splitlines()[1:]
    for number, (rate, row, sound) in enumerate(zip(rates, file.read_text().splitlines()[1:], sound_rows, strict=True)):
        assert row.startswith(f"{number},{rate},failed,,,,,the FMU crashed (signal: 11" if rate > 10 else sound)


def test_an_fmu_that_crashes_on_other_threads_never_meets_one(faulty):
    assert harness("sweep", faulty("crashes-on-a-thread"), "--grid=k=1:9:9") == harness(
        "sweep", faulty(), "--grid=k=1:9:9"
    )


def test_draws_follow_their_distributions():
    draws = ["--random=friction=normal:50:2", "--random=inertia=loguniform:0.01:100", "--draws=600"]
    rows = harness("sweep", RUDDER, "--stop-time=0", *draws)
    friction, decades = numbers(rows, "friction"), [math.log10(it) for it in numbers(rows, "inertia")]
    assert (fmean(friction), stdev(friction)) == pytest.approx((50, 2), abs=0.25)
    assert (fmean(decades), stdev(decades), max(decades)) == pytest.approx((0, 4 / math.sqrt(12), 2), abs=0.15)


def test_results_depend_on_the_seed_but_not_on_the_threads():
    assert len({harness("sweep", *STUDY, f"--threads={count}") for count in (1, 2, 5)}) == 1
    assert harness("sweep", *STUDY) != harness("sweep", *STUDY[:-1], "--seed=8")


@pytest.mark.parametrize("text", ["friction,inertia\n5,1\n2.5,0.1\n", "Sets\n\nFriction;Inertia\r\n5;1\r\n2,5;0,1\r\n"])
def test_parameter_sets_come_from_a_file(text, tmp_path):
    (tmp_path / "sets.csv").write_text(text)
    rows = harness("sweep", *BASE, "--parameter-file", tmp_path / "sets.csv", "--start-value=max_angle_deg=90")
    assert numbers(rows, "max(angular_vel_dps)") == pytest.approx([4, 8])


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--grid=frction=1,2"], 'did you mean "friction"'),
        (["--random=friction=2:1", "--draws=3"], "low to high"),
        (["--grid=friction=1:2:100000", "--grid=inertia=1:2:100000"], "from 1 to 1000000000 runs"),
        (["--grid=friction=1", "--grid=friction=2"], "varied twice"),
        (["--grid=friction=1", "--grid=fric*=2"], "varied twice"),
        (["--grid=pwm_pct=1", "--input-file", ROOT / "tests/reference/rudder-deadband/input.csv"], "in the input file"),
        (["--grid=angle_deg=1,2"], "read-only"),
        (["--grid=friction=1,2,"], "is no Float64"),
    ],
)
def test_a_mistake_in_the_study_fails_once(flags, message):
    assert message in refusal("sweep", *BASE, *flags)


def test_trajectories_are_those_of_single_runs(tmp_path):
    flags = [RUDDER, "--start-value=pwm_pct=100", "--stop-time=1"]
    harness("sweep", *flags, "--grid=inertia=2,-1,3", "--trajectory-file", tmp_path / "rows.csv")
    header, *rows = (tmp_path / "rows.csv").read_text().splitlines()
    alone = [harness("simulate", *flags, f"--start-value=inertia={it}").splitlines() for it in (2, 3)]
    assert header == f"run,{alone[0][0]}"
    assert rows == [f"{run},{row}" for run, lines in zip((0, 2), alone, strict=True) for row in lines[1:]]


@pytest.mark.parametrize("memory", ["STATIC", "THREAD", "HEAP", "LIBC"])
def test_no_run_sees_what_an_earlier_one_left(memory, tmp_path):
    fmu = remembering(tmp_path, memory)
    finals = numbers(harness("sweep", fmu, "--grid=k=1:600:600", "--threads=1"), "final(y)")
    first = numbers(harness("simulate", fmu), "y")[-1]
    assert finals == [k * first for k in range(1, 601)]


def test_a_crash_or_a_hang_among_short_runs_costs_only_that_run(tmp_path):
    result = columns(harness("sweep", remembering(tmp_path, "STATIC"), "--grid=k=-300:299:600", "--time-limit=0.5"))
    failed = {k: it for k, it in zip(result["k"], result["message"], strict=True) if it}
    assert list(failed) == ["-100", "-50"]
    assert "crashed" in failed["-100"] and "time limit" in failed["-50"]
    assert result["run"] == [str(it) for it in range(600)]


@pytest.mark.usefixtures("wheel")
def test_dask_gives_the_same_rows():
    spread = run(sys.executable, ROOT / "examples/dask/sweep.py", "--shards=5", *STUDY).stdout
    assert spread == harness("sweep", *STUDY)
