"""Audit FMUs and `fmu-harness audit`, against an importer with planted faults and against real ones."""

import json
import re
import sys
import zipfile

import pytest
from fmpy import simulate_fmu
from fmpy.validation import validate_fmu
from support import EVERY_INTERFACE, ROOT, RUDDER, SUFFIXES, harness, refusal, run

HARNESS = ["fmu-harness", "simulate", "{fmu}", "--input-file={input}", "--output-file={result}", "--stop-time=2"]
EVENTS = ["--event-mode-used", "--early-return-allowed"]
SKIPPED = {
    "": set(),
    "-fmi2": {"early-return", "event-storm"},
    "-me": {"early-return", "fixed-step"},
    "-fmi2-me": {"early-return", "fixed-step"},
}
# The fault, the interface, the scenario, and the rule that must catch it.
FAULTS = [
    line.replace(" cs ", "  ").split(" ")
    for line in """\
wrong-token cs plain instantiation
no-slash cs plain resource-path
path-for-uri cs plain resource-path
path-for-uri -fmi2 plain resource-path
lost-folder -fmi2 plain resource-path
unescaped-uri -fmi2 plain resource-path
second-instance cs one-instance second-instance
unknown-category cs plain log-category
early-step cs plain wrong-state
no-set-up -fmi2 plain wrong-state
time-in-event -me plain wrong-state
configures cs plain unsupported
null-values cs plain null-pointer
unknown-reference cs plain unknown-reference
boolean-as-float cs plain wrong-type
float-as-integer cs plain wrong-type
wrong-count cs plain wrong-count
sets-parameter cs plain not-settable
early-input -fmi2 plain not-settable
early-get cs plain early-get
early-get -fmi2 plain early-get
get-after-set cs plain get-after-set
get-after-set -fmi2 plain get-after-set
empty-step cs plain step-size
uneven-step cs fixed-step fixed-step
skips-time cs plain skipped-time
ignores-early-return cs early-return skipped-time
stops-at-early-return cs early-return gave-up
ignores-jumps -me plain ignored-jump
goes-back -me plain backward-time
past-stop cs plain past-stop-time
past-stop -fmi2-me plain past-stop-time
ignores-events cs event-storm ignored-event
ignores-timed-events -me event-storm ignored-event
no-update -fmi2-me plain unfinished-event
one-round cs event-storm unfinished-event
completes-no-step -me plain uncompleted-step
ignores-end cs end after-end
ignores-end -me end after-end
ignores-discard cs discard after-discard
ignores-discard -fmi2 discard after-discard
ignores-discard -me discard after-discard
ignores-errors cs error after-error
terminates-after-error -fmi2 error after-error
frees-after-fatal cs fatal after-fatal
stale-state cs plain stale-state
breaks-promise cs plain broken-promise
leaks-instance cs plain leaked-instance
frees-twice cs plain freed-instance
races cs plain overlap
call-from-logger cs warning overlap
crashes cs plain crash
late-input cs plain late-input
late-input -me plain late-input
shifted-rows cs plain shifted-rows
shifted-rows -me plain shifted-rows
six-digits cs plain lost-digits
radians cs plain wrong-value
invented-row cs plain invented-row
half-the-input cs plain wrong-input
zeros cs plain wrong-value
rounded-times cs plain lost-digits
first-row-only cs plain missing-rows
backward-rows cs plain unreadable-result
no-result cs plain no-result""".splitlines()
]


@pytest.fixture(scope="session")
def audited(tmp_path_factory):
    folder = tmp_path_factory.mktemp("audit")
    run("build-fmu", "--audit", *EVERY_INTERFACE, "-pfmu-rudder", "-pservo", "--out-dir", folder, cwd=ROOT)
    return lambda suffix="", plant="rudder": folder / f"{plant}{suffix}-audit.fmu"


def small(fault="none"):
    return [sys.executable, "-S", ROOT / "tests/small_importer.py", fault, "{fmu}", "{input}", "{result}"]


def audit(fmu, command, *options, status=0):
    report = json.loads(harness("audit", fmu, "--json", *options, "--", *command, status=status))
    assert report["passed"] == (status == 0)
    return {verdict["scenario"]: verdict for verdict in report["verdicts"]}


def outcomes_but_passes(verdicts):
    assert len(verdicts) == 11
    return {name: verdict["outcome"] for name, verdict in verdicts.items() if verdict["outcome"] != "pass"}


def rules(verdict):
    return {finding["rule"] for finding in verdict["findings"]}


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_sound_importers_pass_every_scenario(suffix, audited):
    for plant, command in [("rudder", small()), ("rudder", HARNESS + EVENTS), ("servo", HARNESS + EVENTS)]:
        assert outcomes_but_passes(audit(audited(suffix, plant), command)) == dict.fromkeys(SKIPPED[suffix], "skip")


@pytest.mark.parametrize(("fault", "suffix", "scenario", "rule"), FAULTS)
def test_each_fault_is_caught_as_itself(fault, suffix, scenario, rule, audited):
    verdict = audit(audited(suffix), small(fault), f"--scenario={scenario}", status=1)[scenario]
    assert verdict["findings"][0]["rule"] == rule


def test_every_rule_has_a_planted_fault_and_a_line_in_the_docs():
    sources = [ROOT / "fmu-runtime/src/audit/findings.rs", *(ROOT / "test-harness/src/studies/audit").glob("*.rs")]
    code = "".join(source.read_text() for source in sources)
    known = set(re.findall(r'(?:=> |Finding::new|^ +)\(\s*"([a-z-]+)",', code, re.MULTILINE))
    assert known == {rule for *_, rule in FAULTS} | {"hang"}
    assert [rule for rule in known if f"`{rule}`" not in (ROOT / "docs/importers.md").read_text()] == []


def test_a_finding_names_its_call_and_section_on_one_line(audited):
    lines = harness("audit", audited(), "--scenario=plain", "--", *small("get-after-set"), status=1).splitlines()
    assert re.fullmatch(r"FAIL +plain +get-after-set in fmi3GetFloat64: angle_deg .* \[FMI 3.0.2, 4.2.1]", lines[0])
    assert lines[1:] == ["FAIL: 0 passed, 1 failed, 0 never reached, 0 skipped"]


def test_a_hang_is_stopped_with_all_that_it_started(audited, tmp_path):
    command = ["sh", "-c", f"sleep 600 & echo $! > {tmp_path}/pid; wait # {{fmu}}"]
    assert rules(audit(audited(), command, "--scenario=plain", "--time-limit=1", status=1)["plain"]) == {"hang"}
    run("sh", "-c", f"while grep -qs sleeping /proc/$(cat {tmp_path}/pid)/status; do sleep 0.1; done")


def test_a_late_input_shows_in_the_result_alone(audited, tmp_path):
    (tmp_path / "in.csv").write_text("time,pwm_pct\n0,0\n1,100\n")
    command = [*small("late-input")[:-2], tmp_path / "in.csv", "{result}"]
    assert rules(audit(audited(), command, "--scenario=plain", status=1)["plain"]) == {"late-input"}


def test_an_error_that_is_no_fault_of_the_importers_is_named(audited):
    verdict = audit(audited(), small("negative-friction"), "--scenario=plain")["plain"]
    assert "the FMU returned Error from fmi3SetFloat64: friction is -2" in verdict["detail"]


@pytest.mark.parametrize("habit", ["tries-a-step", "leaks-state"])
def test_a_trial_step_may_have_any_input_and_a_state_may_go_with_its_instance(audited, habit):
    assert audit(audited(), small(habit), "--scenario=plain")["plain"]["outcome"] == "pass"


def test_the_importers_exit_status_decides_nothing(audited):
    script = " ".join(map(str, small()))
    assert audit(audited(), ["sh", "-c", f"{script}; exit 7"], "--scenario=plain")["plain"]["outcome"] == "pass"


def test_what_was_never_reached_is_no_pass(audited):
    idle = audit(audited(), ["true", "{fmu}"], status=2)
    assert {verdict["outcome"] for verdict in idle.values()} == {"unreached"}
    assert outcomes_but_passes(audit(audited(), HARNESS)) == dict.fromkeys(["early-return", "event-storm"], "unreached")
    late = audit(audited(), HARNESS, "--scenario=error", "--at=5", status=2)["error"]
    assert late["outcome"] == "unreached" and "past 5 s" in late["detail"]


def test_a_command_that_can_show_nothing_is_refused(audited):
    assert "build-fmu --audit" in refusal("audit", RUDDER, "--", "true", "{fmu}")
    assert "{fmu}" in refusal("audit", audited(), "--", "true")
    assert "awkward-log" in refusal("audit", audited(), "--scenario=nice", "--", "true", "{fmu}")
    assert "can't run no-such-importer" in refusal("audit", audited(), "--", "no-such-importer", "{fmu}")


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_it_is_the_same_plant_and_a_valid_fmu(suffix, audited, variants):
    for plant, value in [("rudder", "pwm_pct=80"), ("servo", "target=3")]:
        fmus = [audited(suffix, plant), variants / f"{plant}{suffix}.fmu"]
        ours, ordinary = (run("fmu-harness", "simulate", fmu, f"--start-value={value}") for fmu in fmus)
        assert (ours.stdout, ours.stderr) == (ordinary.stdout, ordinary.stderr)
        assert validate_fmu(str(fmus[0])) == []
    harness("check", audited(suffix))


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_scenarios_description_is_valid_and_differs_only_in_that(suffix, audited, tmp_path):
    for scenario in ("plain", "one-instance"):
        audit(audited(suffix), ["cp", "{fmu}", tmp_path / f"{scenario}.fmu"], f"--scenario={scenario}", status=2)
    fmus = [audited(suffix), tmp_path / "plain.fmu", tmp_path / "one-instance.fmu"]
    original, plain, alone = (zipfile.ZipFile(fmu).read("modelDescription.xml") for fmu in fmus)
    assert plain == original and b'OnlyOncePerProcess="true"' in alone and validate_fmu(str(fmus[2])) == []


def test_an_ordinary_build_carries_none_of_it(audited):
    libraries = [zipfile.ZipFile(fmu).read("binaries/x86_64-linux/rudder.so") for fmu in (RUDDER, audited())]
    assert [b"FMU_AUDIT_JOURNAL" in library for library in libraries] == [False, True]


def test_parameters_and_the_log_serve_without_the_harness(audited):
    messages = []

    def simulate(values, **options):
        logger = lambda *arguments: messages.append(arguments[-1].decode())  # noqa: E731
        return simulate_fmu(str(audited()), stop_time=2, start_values=values, logger=logger, **options)

    def get_after_set(_time, recorder):
        recorder.fmu.setFloat64([reference], [0.0])
        recorder.fmu.getFloat64([reference])
        return True

    variables = json.loads(harness("info", audited(), "--json"))["variables"]
    reference = next(it["value_reference"] for it in variables if it["name"] == "pwm_pct")
    assert simulate({"audit.end": True, "audit.time": 1.25})["time"][-1] < 1.31
    simulate({}, step_finished=get_after_set)
    assert [message.split(":")[1] for message in messages] == [" get-after-set in fmi3GetFloat64"]
    with pytest.raises(Exception, match="fmi3DoStep failed with status 3"):
        simulate({"audit.error": True})


def test_a_saved_state_keeps_the_script(audited, tmp_path):
    state, cue = tmp_path / "state", ["--start-value=audit.error=true", "--start-value=audit.time=1.55"]
    harness("simulate", audited(), *cue, "--stop-time=1", "--final-fmu-state-file", state)
    for file in (state, ROOT / "tests/pinned/rudder-audit.v1.state"):
        assert "failed at t = 1.5" in refusal("simulate", audited(), "--initial-fmu-state-file", file)


def test_cues_can_be_built_in(tmp_path):
    cues = ["--start-value=audit.fixedStep=true", "--start-value=audit.fatal=true"]
    run("build-fmu", "--audit", "-pball", *cues, "--out-dir", tmp_path, cwd=ROOT)
    fmu = tmp_path / "ball-audit.fmu"
    assert b'canHandleVariableCommunicationStepSize="true"' not in zipfile.ZipFile(fmu).read("modelDescription.xml")
    assert "returned Fatal" in refusal("simulate", fmu)
    assert (
        outcomes_but_passes(audit(fmu, ["fmu-harness", "simulate", "{fmu}", "--output-file={result}", *EVENTS])) == {}
    )


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_the_other_commands_make_only_legal_calls(suffix, audited, tmp_path):
    (tmp_path / "log.csv").write_text("time,pwm_pct,angle_deg\n0,80,0\n1,80,3\n2,80,7\n")
    for command in [
        "sweep {fmu} --grid=friction=2,3 --start-value=pwm_pct=50 --stop-time=1",
        "linearize {fmu} --start-value=pwm_pct=50 --stop-time=1",
        "trim {fmu} --free=pwm_pct --target=angular_vel_dps=3 --stop-time=1",
        f"fit {{fmu}} --data={tmp_path}/log.csv --free=friction",
        "bench {fmu} --stop-time=1",
    ]:
        audit(audited(suffix), ["fmu-harness", *command.split()], "--scenario=plain")
