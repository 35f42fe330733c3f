"""The habits of other exporters' FMUs. This one aborts at any call that the standard forbids."""

import json
import shutil
import stat
import zipfile

import pytest
from support import columns, harness, numbers, refusal, run

SOLITARY = ('modelIdentifier="habits"', 'modelIdentifier="habits" canBeInstantiatedOnlyOncePerProcess="true"')
FMI2 = """<fmiModelDescription fmiVersion="2.0" modelName="a" guid="a"><CoSimulation modelIdentifier="habits"/>
<ModelVariables>
  <ScalarVariable name="count" valueReference="2"><Integer/></ScalarVariable>
  <ScalarVariable name="level" valueReference="2"><Real/></ScalarVariable>
</ModelVariables></fmiModelDescription>"""


def warnings(*arguments, **options):
    return run("fmu-harness", *arguments, **options).stderr


@pytest.mark.parametrize("habit", ["moves", "prints", "needs-stop", "needs-promise"])
def test_the_results_are_the_same_with_a_habit(habit, foreign, tmp_path):
    for command in (["simulate", "--start-value=u=1"], ["sweep", "--grid=u=1,2"]):
        expected = harness(*command, foreign())
        assert harness(*command, foreign(habit)) == expected
        harness(*command, foreign(habit), "--output-file=out.csv", cwd=tmp_path)
        assert (tmp_path / "out.csv").read_text() == expected


def test_a_bundled_library_is_found_through_a_link(foreign, tmp_path):
    (tmp_path / "helper.c").write_text("int helper(void) { return 7; }")
    run("cc", "-shared", "-fPIC", "helper.c", "-o", "libhelper.so", cwd=tmp_path)
    folder = foreign("bundles", flags=["-DBUNDLES", f"-L{tmp_path}", "-lhelper", "-Wl,-rpath,."])
    shutil.move(tmp_path / "libhelper.so", folder / "binaries/x86_64-linux/libhelper.so.1")

    def with_link(target):
        fmu, link = (
            shutil.make_archive(tmp_path / "a", "zip", folder),
            zipfile.ZipInfo("binaries/x86_64-linux/libhelper.so"),
        )
        link.external_attr = (stat.S_IFLNK | 0o777) << 16
        with zipfile.ZipFile(fmu, "a") as archive:
            archive.writestr(link, target)
        return fmu

    assert numbers(harness("simulate", with_link("libhelper.so.1")), "y")[0] == 7
    assert "is a link that leads outside" in refusal("simulate", with_link(str(tmp_path / "helper.c")))


@pytest.mark.parametrize(("habit", "problem"), [("fails-on-a-thread", "returned Error"), ("last-words", "SIGABRT")])
def test_the_reason_arrives_with_its_names(habit, problem, foreign):
    for message in (refusal("simulate", foreign(habit)), harness("sweep", foreign(habit), "--grid=u=1", "--shard=1/1")):
        assert problem in message and "y is too large, #1" in message


def test_a_message_of_fmi_2_is_formatted(foreign):
    folder = foreign()
    (folder / "modelDescription.xml").write_text(FMI2)
    assert refusal("simulate", folder).endswith("instance has 3 of 0.50% in level, 1e-09 7 end\n")
    assert [it["value_reference"] for it in json.loads(harness("info", folder, "--json"))["variables"]] == [2, 2]


@pytest.mark.parametrize(
    ("habit", "flags", "warning"),
    [
        ("nan", [], "y is NaN at t = 0.5"),
        ("ends", [], "the FMU ended the run at t = 0.75, before the stop time 1"),
        ("lags", [], "it reached t = 0.24, and not 0.25"),
        ("returns-early", [], "returned early at t = 0.125, which it was not allowed"),
        ("none", ["--event-mode-used"], "Event Mode has no effect"),
        ("none", ["--band=1"], "--band has no effect"),
    ],
)
def test_what_went_otherwise_is_said_once(habit, flags, warning, foreign):
    (line,) = warnings("simulate", foreign(habit), *flags).splitlines()
    assert warning in line


def test_an_fmu_with_whole_steps_says_where_it_ends(foreign):
    fixed = foreign("none", ('canHandleVariableCommunicationStepSize="true"', ""))
    assert "ends at t = 0.75, and not at 0.9" in warnings("simulate", fixed, "--stop-time=0.9")


def test_a_step_that_ends_early_without_leave_is_completed(foreign):
    assert numbers(harness("simulate", foreign("returns-early"), "--start-value=u=1"), "y")[-1] == 1


def test_no_call_follows_fatal(foreign):
    assert "fmi3DoStep returned Fatal" in refusal("simulate", foreign("fatal"))
    assert columns(harness("sweep", foreign("fatal"), "--grid=k=1,0,1", "--threads=1"))["status"] == [
        "failed",
        "ok",
        "failed",
    ]


def test_an_element_is_set_without_a_get(foreign):
    rows = harness("simulate", foreign(), "--start-value=k[1,1]=3", "--output-variable=k")
    assert columns(rows)["k"][-1] == "3 5"


def test_sizes_are_set_together_and_come_back_with_a_state(foreign, tmp_path):
    fmu, sizes = foreign(), ["--start-value=k=1 2 3 4 5 6", "--start-value=rows=2", "--start-value=columns=3"]
    harness("simulate", fmu, *sizes, "--final-fmu-state-file=a.state", cwd=tmp_path)
    (tmp_path / "in.csv").write_text('time,"k[1,2]"\n0,8\n')
    flags = ["--initial-fmu-state-file=a.state", "--start-value=k[2,3]=9", "--start-value=u=1", "--input-file=in.csv"]
    done = run("fmu-harness", "simulate", fmu, *flags, "--output-variable=k", "--tolerance=1e-3", cwd=tmp_path)
    assert columns(done.stdout)["k"][:2] == ["1 2 3 4 5 6", "1 8 3 4 5 9"]
    assert "the tolerance has no effect" in done.stderr


def test_an_fmu_that_hides_its_time_resumes_from_a_given_one(foreign, tmp_path):
    fmu, state = foreign("hides-time"), tmp_path / "a.state"
    harness("simulate", fmu, "--start-value=u=1", "--final-fmu-state-file", state)
    assert "give a start time" in refusal("simulate", fmu, "--initial-fmu-state-file", state)
    assert harness("simulate", fmu, "--initial-fmu-state-file", state, "--start-time=1").endswith("\n2,2\n")


@pytest.mark.parametrize("habit", ["shares", "solitary"])
def test_no_run_of_a_sweep_sees_another(habit, foreign):
    fmu = foreign(habit, *[SOLITARY] * (habit == "solitary"))
    for threads in (1, 3):
        rows = harness("sweep", fmu, "--grid=k=1:9:9", f"--threads={threads}")
        assert numbers(rows, "final(y)") == [habit == "shares"] * 9


def test_check_makes_one_instance_of_a_solitary_fmu(foreign):
    report = harness("check", foreign("solitary", SOLITARY), "--probe=instances", "--probe=start-values")
    assert "only once per process" in report and "FAIL" not in report


def test_a_sweep_hides_no_nan_early_end_or_total_failure(foreign):
    table = columns(run("fmu-harness", "sweep", foreign("nan"), "--grid=u=1,2", status=2).stdout)
    assert (table["status"], table["max(y)"], table["message"][0]) == (
        ["failed"] * 2,
        ["NaN"] * 2,
        "y is NaN at t = 0.5",
    )
    done = run("fmu-harness", "sweep", foreign("ends"), "--grid=k=0,1")
    assert "1 of 2 runs have a warning" in done.stderr and "ended the run" in columns(done.stdout)["message"][1]


@pytest.mark.parametrize("name", ["'c d'", "'-x'", "a.'b=c, [d]'", "'50%*'", r"'it\'s'"])
def test_a_quoted_name_passes_unchanged(name, foreign, tmp_path):
    fmu = foreign("none", ('name="u"', f'name="{name}"'))
    rows = harness("simulate", fmu, f"--start-value={name}=2", f"--output-variable={name}")
    assert numbers(rows, name) == [2] * 5
    (tmp_path / "in.csv").write_text(rows)
    assert numbers(harness("simulate", fmu, "--input-file", tmp_path / "in.csv"), "y")[-1] == 2


def test_quoted_cells_pass_unchanged(foreign, tmp_path):
    (tmp_path / "in.csv").write_text('time,label\n0," a, ""b"" "\n0.25,"# c\nd"\n0.5,""\n0.75,\'e\n')
    rows = harness("simulate", foreign(), "--input-file", tmp_path / "in.csv", "--output-variable=label")
    assert columns(rows)["label"][1:] == [' a, "b" ', "# c\nd", "", "'e"]


def test_items_with_numeric_names_are_the_items_asked_for(foreign):
    rows = harness("sweep", foreign(), "--grid=gear=R,N,1,2", "--output-variable=gear")
    assert (columns(rows)["gear"], numbers(rows, "final(gear)")) == (["R", "N", "1", "2"], [1, 2, 3, 4])


def test_a_vendors_attribute_and_another_encoding_change_nothing(foreign):
    folder = foreign(
        "none", ('name="y"', 'name="y" vendor:unit="m" vendor:name="z" description="µm"'), ("UTF-8", "ISO-8859-1")
    )
    xml = folder / "modelDescription.xml"
    xml.write_bytes(xml.read_text().encode("latin-1"))
    (output,) = json.loads(harness("info", folder, "--json", "--causality=output"))["variables"]
    assert (output["name"], output["unit"], output["description"]) == ("y", None, "µm")


@pytest.mark.parametrize(
    ("change", "reason"),
    [(('"3.0"', '"1.0"'), "FMI 1.0"), (("<CoSimulation", "<ScheduledExecution"), "Scheduled Execution")],
)
def test_what_is_not_supported_is_no_failure(change, reason, foreign):
    assert reason in refusal("simulate", foreign("none", change))
    report = harness("check", foreign("none", change), status=2)
    assert reason in report and report.splitlines()[-1].startswith("unsupported") and "FAIL" not in report
