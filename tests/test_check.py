"""`fmu-harness check` passes good FMUs, and each of its probes catches a faulty one."""

import json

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
    ],
)
def test_description_rules(old, new, cause, faulty):
    assert cause in finding(edited(faulty(), old, new), "description")


def test_archive_rules(faulty, tmp_path):
    fmu = repack(faulty(), tmp_path / "a.fmu", lambda files: files.update({"documentation\\index.html": b""}))
    assert "backslash" in finding(fmu, "archive")


def test_a_wrong_sample_result_is_found(tmp_path):
    fmu = edited(RUDDER, "\n1.1,100,", "\n1.1,90,", "extra/org.fmi-standard.fmi-ls-ref/rudder_out.csv", tmp_path)
    assert "effective_pwm_pct at t = 1.1" in finding(fmu, "sample-result")


def test_what_is_not_declared_is_skipped(faulty):
    fmu = edited(faulty("rollback"), 'canGetAndSetFMUState="true" canSerializeFMUState="true"', "")
    found = verdicts(fmu, status=0)
    assert [found[probe]["outcome"] for probe in ("rollback", "restore", "damaged-state")] == ["skip"] * 3


def test_bad_manners_alone_pass_unless_strict(faulty):
    assert "warn  manners   silence" in harness("check", faulty("silence"))
