"""No signal, crash, hang or failed write costs the user a file or a finished row."""

import os
import signal
import subprocess
import time

import pytest
from support import RDD2, RUDDER, columns, environment, harness, numbers, refusal, run, unpack

INPUT = "time,pwm_pct\n0,1\n"


def started(*command, until_rows, file):
    """A process in a session of its own, once its file has so many rows."""
    process = subprocess.Popen([str(it) for it in command], env=environment(), start_new_session=True)
    while not file.exists() or file.read_text().count("\n") <= until_rows:
        assert process.poll() is None
        time.sleep(0.01)
    return process


@pytest.mark.parametrize("flag", ["--output-file", "--plot", "--final-fmu-state-file"])
@pytest.mark.parametrize("spelling", ["in", "a/../in", "soft", "hard", "fmu/modelDescription.xml"])
def test_no_output_may_be_an_input(flag, spelling, tmp_path):
    (tmp_path / "a").mkdir()
    (tmp_path / "in").write_text(INPUT)
    (tmp_path / "soft").symlink_to("in")
    (tmp_path / "hard").hardlink_to(tmp_path / "in")
    message = refusal("simulate", unpack(RUDDER, tmp_path / "fmu"), "--input-file=in", flag, spelling, cwd=tmp_path)
    assert "would be overwritten" in message or "plots are SVG" in message
    assert (tmp_path / "in").read_text() == INPUT


def test_two_outputs_may_not_meet_through_a_link_or_the_shell(tmp_path):
    (tmp_path / "link").symlink_to("new")
    assert "two outputs" in refusal("simulate", RUDDER, "--output-file=new", "--plot=link", cwd=tmp_path)
    command = f"fmu-harness simulate {RUDDER} --plot a.svg > a.svg"
    assert "also standard output" in run("sh", "-c", command, cwd=tmp_path, status=2).stderr


def with_small_files(folder, flags):
    command = f"ulimit -f 1; fmu-harness simulate {unpack(RDD2, folder / 'fmu')} --stop-time 0.2 {flags}"
    return run("bash", "-c", command, cwd=folder, status=2).stderr


@pytest.mark.parametrize("flags", ["--output-file old", "--plot old", "--final-fmu-state-file old"])
def test_a_failed_write_keeps_the_old_file_and_names_it(flags, tmp_path):
    (tmp_path / "old").write_text("precious")
    assert "can't write old" in with_small_files(tmp_path, flags)
    assert (tmp_path / "old").read_text() == "precious"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["fmu", "old"]


def test_a_failed_write_cuts_no_row(tmp_path):
    with_small_files(tmp_path, "--output-file new --output-variable 'truth.posi*'")
    rows = (tmp_path / "new").read_text()
    assert rows.endswith("\n") and len(numbers(rows, "time")) > 10


def test_a_new_result_keeps_the_link_and_the_rights_of_the_old(tmp_path):
    (tmp_path / "old").write_text("old")
    (tmp_path / "old").chmod(0o640)
    (tmp_path / "link").symlink_to("old")
    harness("simulate", RUDDER, "--output-file=link", cwd=tmp_path)
    assert (tmp_path / "old").read_text() == harness("simulate", RUDDER)
    assert ((tmp_path / "old").stat().st_mode & 0o777, sorted(path.name for path in tmp_path.iterdir())) == (
        0o640,
        ["link", "old"],
    )


@pytest.mark.parametrize(("habit", "cause"), [("last-words", "crashed"), ("hangs", "time limit")])
def test_every_row_of_a_long_run_outlasts_its_end(habit, cause, foreign):
    done = run("fmu-harness", "simulate", foreign(habit), f"--output-interval={2**-17}", "--time-limit=3", status=2)
    assert cause in done.stderr and numbers(done.stdout, "time") == [row / 2**17 for row in range(2**16 + 1)]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGUSR1])
def test_a_signal_cuts_no_row(stop, tmp_path):
    file = tmp_path / "out.csv"
    process = started(
        "fmu-harness", "simulate", RUDDER, "--stop-time=1e7", "--output-file", file, until_rows=20_000, file=file
    )
    os.killpg(process.pid, stop)
    assert process.wait() == 2 and file.read_text().endswith(",0,0,0,0\n")


def test_nohup_works(foreign, tmp_path):
    file = tmp_path / "out.csv"
    process = started(
        "nohup",
        "fmu-harness",
        "simulate",
        foreign("slow"),
        "--stop-time=9",
        "--output-file",
        file,
        until_rows=1,
        file=file,
    )
    os.killpg(process.pid, signal.SIGHUP)
    assert process.wait() == 0 and numbers(file.read_text(), "time")[-1] == 9


def test_a_closed_or_full_output_is_no_panic():
    command = f"fmu-harness simulate {RUDDER} --stop-time 1e3"
    assert run("sh", "-c", f"{command} | head -1").stderr == ""
    assert run("bash", "-c", f"{command} --log-fmi-calls 2>&1 >/dev/null | head -1; exit $PIPESTATUS").stderr == ""
    assert "can't write standard output" in run("sh", "-c", f"{command} > /dev/full", status=2).stderr


def test_a_hung_run_of_a_sweep_costs_only_its_row(foreign, tmp_path):
    sweep, file = ["sweep", foreign("hangs"), "--grid=k=0,1,0,0,1", "--threads=2"], tmp_path / "out.csv"
    table = columns(harness(*sweep, "--time-limit=2"))
    assert table["status"] == ["ok", "failed", "ok", "ok", "failed"] and "time limit" in table["message"][1]

    process = started("fmu-harness", *sweep, "--output-file", file, until_rows=1, file=file)
    # The two runs behind the one that hangs take milliseconds.
    time.sleep(2)
    process.send_signal(signal.SIGINT)
    assert process.wait() == 2 and columns(file.read_text())["run"] == ["0", "2", "3"]
