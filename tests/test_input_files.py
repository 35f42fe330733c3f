"""CSV input as people save it, and archives and FMUs that misbehave."""

import signal
import struct
import subprocess
import zipfile

import pytest
from support import AUV, RDD2, RUDDER, environment, harness, numbers, refusal, repack, run

CLEAN = "time,pwm_pct,friction\n0,20.5,4\n0.25,60,4\n0.25,-30.25,2.5\n"


@pytest.fixture
def simulate(tmp_path):
    def run_with(text, *flags, runner=harness):
        (tmp_path / "in.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return runner("simulate", RUDDER, "--input-file=in.csv", "--stop-time=0.5", *flags, cwd=tmp_path)

    return run_with


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN,
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", " , "),
        CLEAN.replace(",", "   "),
        CLEAN.replace("time", "Time"),
        CLEAN.upper(),
        CLEAN.replace("pwm_pct", "Pwm Pct"),
        f"```csv\n{CLEAN}```\n",
        CLEAN.replace("\n", "\n\n,,\n"),
        CLEAN.replace("\n", ",,\n"),
        "Sea trial, over time\n\n" + CLEAN,
        "Command over time\n" + CLEAN.replace(",", " "),
        "Date,2026-01-01\nTime,12:30:00\n\n" + CLEAN,
        "# " + CLEAN.replace(",pwm_pct", ', "pwm_pct"'),
        CLEAN.replace("\n0,", "\n# time, in s\n0,") + "// done\n",
        ",time,pwm_pct,friction\n0,0,20.5,4\n1,0.25,60,4\n2,0.25,-30.25,2.5\n",
        '"time" "pwm_pct" "friction"\n"1" 0 20.5 4\n"2" 0.25 60 4\n"3" 0.25 -30.25 2.5\n',
        CLEAN.replace("time,pwm_pct", "Time [ms],pwm_pct (%)").replace("\n0.25,", "\n250,"),
        '"time","pwm_pct","friction"\n"0","20.5","4"\n' + CLEAN.replace("0,20.5,4\n", ""),
        "sep=;\n" + CLEAN.replace(",", ";"),
    ],
)
def test_other_spellings_give_the_same_result(text, simulate):
    assert simulate(text) == simulate(CLEAN)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Title\ntime,pwm\n0,1\n", 'line 2, column 2 (pwm): no variable "pwm"; did you mean "pwm_pct"?'),
        ("time,pwm_pct\n0,1\n\n\n1,\n", "line 5, column 2 (pwm_pct): the cell is empty"),
        ("time,pwm_pct\n0,1\n1\n", "line 3, column 2 (pwm_pct): the cell is empty"),
        ("time,pwm_pct\n1,1\n0.5,1\n", "line 3, column 1 (time): time runs backwards"),
        ("time,pwm_pct\n0,1,5\n", "line 2, column 3: more cells"),
        ("time,pwm_pct\n0,fast\n", 'line 2, column 2 (pwm_pct): "fast" is no Float64'),
        ("time,pwm_pct\n#VALUE!,1\n1,2\n", 'line 2, column 1 (time): "#VALUE!" is no time'),
        ("time,pwm_pct\n0,NaN\n", "line 2, column 2"),
        ("time\tpwm_pct\n0\t1,500\n", "1,500 is ambiguous"),
        ("time;pwm_pct\n0,5;1.500\n", "1.500 is ambiguous"),
        ("time,pwm_pct,PWM_PCT\n0,1,2\n", "already drives pwm_pct"),
        ("time,inertia\n0,1\n", "no input or tunable parameter"),
        ("time,pwm_pct\n", "no rows"),
        ("time,,pwm_pct\n0,0,1\n", "column 2: the column has no name"),
        ("time,pwm_pct,frction\n0,1,2\n", 'did you mean "friction"'),
        ("time,angle_deg\n0,1\n", "no input or tunable parameter"),
        ("time,pwm_pct [m]\n0,1\n", "m can't be converted to %"),
        ('time,pwm_pct\n0,1\n1,"2\n2,3\n', "line 3: a quote is not closed"),
        ("t,pwm_pct\n0,1\n", 'no header line with the column "time"'),
        (b"time,pwm_pct\n0,\xff\n", "not UTF-8"),
    ],
)
def test_bad_input_is_refused_with_its_place(text, message, simulate):
    assert message in simulate(text, runner=refusal)


def test_measured_columns_are_ignored_and_named_once(simulate, tmp_path):
    expected = simulate("time,pwm_pct\n0,50\n")
    assert simulate("time,angle_deg,pwm_pct,battery [V]\n0,,50,n/a\n") == expected
    done = run("fmu-harness", "sweep", RUDDER, "--input-file=in.csv", "--grid=friction=1,2", cwd=tmp_path)
    assert done.stderr.endswith("ignored: angle_deg, battery [V]\n") and done.stderr.count("\n") == 1


def test_a_unit_in_the_header_is_converted(tmp_path):
    (tmp_path / "in.csv").write_text("time,rudder_rad [deg]\n0,90\n")
    rows = harness(
        "simulate", AUV, "--input-file", tmp_path / "in.csv", "--output-variable=rudder_rad", "--stop-time=0"
    )
    assert numbers(rows, "rudder_rad") == pytest.approx([1.5707963267948966], rel=1e-15)


def test_inputs_ramp_and_tunables_hold(simulate):
    rows = simulate("time,pwm_pct,friction\n0,0,1\n0.4,80,3\n", "--output-variable=pwm_pct", "--output-variable=fri*")
    assert numbers(rows, "pwm_pct") == pytest.approx([0, 20, 40, 60, 80, 80])
    assert numbers(rows, "friction") == [1, 1, 1, 1, 1, 3]


@pytest.mark.parametrize("jump", ["0.3", "0.30000000000000004", "0.29999999999999993"])
def test_a_jump_acts_from_its_step_whatever_the_rounding(jump, simulate):
    rows = simulate(f"time,pwm_pct\n0,0\n{jump},0\n{jump},50\n")
    assert numbers(rows, "effective_pwm_pct") == [0, 0, 0, 0, 50, 50]
    assert numbers(rows, "angle_deg")[3] == 0


def test_a_jump_between_rows_acts_at_its_own_time(simulate):
    text = "time,pwm_pct\n0,0\n0.25,0\n0.25,50\n"
    coarse, fine = (numbers(simulate(text, f"--output-interval={step}"), "angle_deg") for step in (0.1, 0.05))
    assert coarse == pytest.approx(fine[::2])


def description(old, new):
    return lambda files: files.update({"modelDescription.xml": files["modelDescription.xml"].replace(old, new)})


def moved(new):
    return lambda files: files.update({new: files.pop("binaries/x86_64-linux/rudder.so")})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda files: files.update({"../outside": b""}), "leads outside"),
        (lambda files: files.update({"/outside": b""}), "leads outside"),
        (lambda files: files.update({"a/" * 40 + "b": b""}), "nest past the limit"),
        (lambda files: files.pop("modelDescription.xml"), "no modelDescription.xml"),
        (description(b"<ModelVariables>", b"<a>" * 100_000), "nest deeper than the limit"),
        (description(b'fmiVersion="3.0"', b'fmiVersion="1.0"'), "FMI 1.0"),
        (description(b"<CoSimulation", b"<ScheduledExecution"), "no Co-Simulation"),
        (description(b"<Boolean", b"<Clock"), "clocks are not supported"),
        (moved("binaries/aarch64-darwin/rudder.dylib"), 'no binary for x86_64-linux, only for ["aarch64-darwin"]'),
        (moved("binaries/x86_64-linux/other.so"), "lacks its library"),
        (lambda files: files.update({"binaries/x86_64-linux/rudder.so": b"text"}), "can't load"),
    ],
)
def test_what_cannot_be_run_is_named_and_nothing_is_left(change, message, tmp_path):
    (tmp_path / "tmp").mkdir()
    assert message in refusal("simulate", repack(RUDDER, tmp_path / "bad.fmu", change), TMPDIR=tmp_path / "tmp")
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["bad.fmu", "tmp"]


def test_a_library_that_the_fmu_needs_is_named(tmp_path):
    run("cc", "-shared", "-xc", "/dev/null", "-o", "libabsent.so", cwd=tmp_path)
    run("cc", "-shared", "-xc", "/dev/null", "-Wl,--no-as-needed", "-L.", "-labsent", "-o", "needy.so", cwd=tmp_path)
    library = {"binaries/x86_64-linux/rudder.so": (tmp_path / "needy.so").read_bytes()}
    assert "libabsent.so" in refusal(
        "simulate", repack(RUDDER, tmp_path / "a.fmu", lambda files: files.update(library))
    )


def test_an_archive_that_would_unpack_to_too_much_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "big.fmu", "w", zipfile.ZIP_DEFLATED) as archive:
        for name in "ab":
            archive.writestr(name, bytes(54321))
    claims = (tmp_path / "big.fmu").read_bytes().replace(struct.pack("<I", 54321), struct.pack("<I", 3 << 30))
    (tmp_path / "big.fmu").write_bytes(claims)
    assert "limit of 4 GiB" in refusal("info", tmp_path / "big.fmu")


def test_a_crash_is_explained_and_leaves_no_folder(faulty, tmp_path):
    (tmp_path / "tmp").mkdir()
    assert "crashed" in refusal("simulate", faulty("simulation"), TMPDIR=tmp_path / "tmp")
    assert not any((tmp_path / "tmp").iterdir())


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_hung_run_that_is_stopped_leaves_no_folder(stop, faulty, tmp_path):
    (tmp_path / "tmp").mkdir()
    command = ["fmu-harness", "simulate", faulty("hangs")]
    with subprocess.Popen(command, env=environment(TMPDIR=tmp_path / "tmp"), stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"time,y\n"
        process.send_signal(stop)
        process.stdout.read()
    assert not any((tmp_path / "tmp").iterdir())


def test_booleans_are_read_in_any_case():
    flags = ["--stop-time=0", "--output-variable=imuAntiAliasFilterActive"]
    for word, value in [("TRUE", 1), ("False", 0), ("1", 1)]:
        rows = harness("simulate", RDD2, f"--start-value=enableRotorVibration={word}", *flags)
        assert numbers(rows, "imuAntiAliasFilterActive") == [value]
