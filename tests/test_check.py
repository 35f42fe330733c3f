"""`fmu-harness check` passes good FMUs, and each of its probes catches a faulty one."""

import json
import zipfile

import pytest
from support import DIST, FMUS, RUDDER, harness, repack

C_FAULTS = [
    *["symbols", "simulation", "start-values", "determinism", "reset", "rollback", "restore", "instances", "threads"],
    *["derivatives", "adjoint", "dependencies", "wrong-state", "unknown-reference", "read-only", "wrong-count"],
    *["backward-step", "past-stop-time", "skipped-time", "not-finite", "null-pointer", "damaged-state", "huge-step"],
    *["reasons", "recovery", "silence"],
]


def verdicts(fmu, *flags, status):
    report = json.loads(harness("check", fmu, "--json", "--strict", *flags, status=status))
    assert report["passed"] == (status == 0)
    return {verdict["probe"]: verdict for verdict in report["verdicts"]}


def finding(fmu, probe):
    verdict = verdicts(fmu, "--probe", probe, "--time-limit=2", status=1)[probe]
    assert verdict["outcome"] == "fail"
    return verdict["detail"]


def edited(fmu, old, new, name="modelDescription.xml", folder=None):
    def change(files):
        assert old.encode() in files[name]
        files[name] = files[name].replace(old.encode(), new.encode(), 1)

    return repack(fmu, (folder or fmu.parent) / "edited.fmu", change)


@pytest.mark.parametrize("name", FMUS)
def test_our_fmus_pass_every_probe(name):
    found = verdicts(DIST / f"{name}.fmu", status=0)
    assert {verdict["outcome"] for verdict in found.values()} == {"pass"}
    assert set(found) == {*C_FAULTS, "archive", "description", "sample-result"}, "each probe has a fault below"


def test_the_c_fmu_passes_without_a_fault(faulty):
    others = {probe for probe, verdict in verdicts(faulty(), status=0).items() if verdict["outcome"] != "pass"}
    assert others == {"sample-result"}


@pytest.mark.parametrize("probe", C_FAULTS)
def test_each_probe_finds_its_fault(probe, faulty):
    kinds = {"simulation": "crash", "null-pointer": "crash", "huge-step": "hang"}
    kind = finding(faulty(probe), probe).split(":")[0]
    assert kind == kinds[probe] if probe in kinds else kind not in kinds.values()


def test_a_crash_in_an_exit_handler_is_found(faulty):
    assert finding(faulty("crashes-at-exit"), "simulation").startswith("crash")


def test_a_lost_environment_pointer_is_found(faulty):
    assert "environment pointer" in finding(faulty("environment"), "reasons")


def test_undeclared_feedthrough_is_found(faulty):
    fmu = edited(
        faulty(), '<Output valueReference="5" dependencies="1 3"', '<Output valueReference="5" dependencies="3"'
    )
    assert finding(fmu, "dependencies") == "y follows u at once, which its Output omits"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('name="k"', 'name="u"', "used twice"),
        ('valueReference="2" causality', 'valueReference="1" causality', "used twice"),
        (' start="3"', "", "k needs a start value"),
        ('causality="input"', 'causality="input" variability="fixed"', "illegal mix"),
        ('name="y"', 'name="y" unit="m"', "undefined unit"),
        ('<Output valueReference="5" dependencies="1 3"/>', "", "y must be listed as an Output"),
        ('<InitialUnknown valueReference="5" dependencies="1 3"/>', "", "y must be listed as an InitialUnknown"),
        ('dependencies="1 3"', 'dependencies="1 9"', "unknown reference 9"),
        ("</ModelVariables>", "", "line"),
        ("</ModelStructure>", '<InitialUnknown valueReference="5"/></ModelStructure>', "y is listed twice"),
        (
            "</ModelStructure>",
            '<InitialUnknown valueReference="2"/></ModelStructure>',
            "k may not be an InitialUnknown",
        ),
        (' start="3"', ' start="3 4"', "2 start values for 1 elements"),
        (' start="3"/>', ' start="3"><Dimension valueReference="1"/></Float64>', "names no UInt64"),
        (' start="3"/>', ' start="3"><Dimension start="0"/></Float64>', "size 0"),
        ('<Float64 name="k"', '<String name="k"', "start in the wrong place"),
    ],
)
def test_description_rules(old, new, cause, faulty):
    assert cause in finding(edited(faulty(), old, new), "description")


def test_archive_rules(faulty, tmp_path):
    fmu = repack(faulty(), tmp_path / "a.fmu", lambda files: files.update({"documentation\\index.html": b""}))
    assert "backslash" in finding(fmu, "archive")


def test_zip64_is_found(faulty):
    with zipfile.ZipFile(fmu := faulty(), "a") as archive, archive.open("resources/a", "w", force_zip64=True):
        pass
    assert "ZIP64" in finding(fmu, "archive")


def test_a_name_that_is_not_structured_is_found(tmp_path):
    assert "no structured name" in finding(
        edited(RUDDER, '"friction"', '"wet friction"', folder=tmp_path), "description"
    )


def test_discard_in_place_of_error_and_early_return_without_leave_are_found(faulty, foreign):
    assert "where Error is due" in finding(faulty("discards"), "wrong-state")
    assert "earlyReturnAllowed is false" in finding(foreign("returns-early"), "simulation")


def test_lenient_fails_only_what_would_hurt_a_correct_importer(faulty):
    probes = ["--probe=wrong-state", "--probe=rollback"]
    report = harness("check", faulty("wrong-state"), *probes, status=1)
    assert "[FMI 3.0.2, 2.2.4]" in report and "0 would hurt a correct importer, 1 only" in report
    harness("check", faulty("wrong-state"), *probes, "--lenient")
    harness("check", faulty("rollback"), *probes, "--lenient", status=1)


def test_what_the_standard_allows_is_no_failure(faulty):
    assert "skip  required  rollback            two plain runs differ" in harness("check", faulty("determinism"))
    verdicts(faulty("obeys-logging-off"), "--probe=reasons", status=0)
    verdicts(edited(faulty(), 'start="3"', 'start="3" min="-INF" max="INF" nominal="NaN"'), status=0)
    assert "but at NaN" in finding(edited(faulty(), 'start="3"', 'start="NaN"'), "start-values")


@pytest.mark.parametrize(("name", "outcome"), [("rudder out.csv", "pass"), ("elsewhere.csv", "skip")])
def test_a_sample_result_may_be_uri_encoded_or_absent(name, outcome, tmp_path):
    def rename(files):
        folder = "extra/org.fmi-standard.fmi-ls-ref/"
        files[folder + name.replace("out", "a_out")] = files.pop(folder + "rudder_out.csv")
        files[folder + "rudder a_in.csv"] = files.pop(folder + "rudder_in.csv")
        files[folder + "fmi-ls-manifest.xml"] = files[folder + "fmi-ls-manifest.xml"].replace(
            b"rudder_", b"rudder%20a_"
        )

    found = verdicts(repack(RUDDER, tmp_path / "a.fmu", rename), "--probe=sample-result", status=0)
    assert found["sample-result"]["outcome"] == outcome


def test_the_probes_that_need_no_binary_run_without_one(tmp_path):
    def move(files):
        files["binaries/x86_64-windows/rudder.dll"] = files.pop("binaries/x86_64-linux/rudder.so")

    fmu = repack(RUDDER, tmp_path / "a.fmu", move)
    assert (
        set(verdicts(fmu, "--probe=description", status=0))
        == set(verdicts(fmu, status=2))
        == {"archive", "description"}
    )


def test_a_wrong_sample_result_is_found(tmp_path):
    fmu = edited(RUDDER, "\n1.1,100,", "\n1.1,90,", "extra/org.fmi-standard.fmi-ls-ref/rudder_out.csv", tmp_path)
    assert "effective_pwm_pct at t = 1.1" in finding(fmu, "sample-result")


def test_what_is_not_declared_is_skipped(faulty):
    fmu = edited(faulty("rollback"), 'canGetAndSetFMUState="true" canSerializeFMUState="true"', "")
    found = verdicts(fmu, status=0)
    assert [found[probe]["outcome"] for probe in ("rollback", "restore", "damaged-state")] == ["skip"] * 3


def test_bad_manners_alone_pass_unless_strict(faulty):
    assert "warn  manners   silence" in harness("check", faulty("silence"))
