"""A sound importer for the rudder, or one with a fault. Usage: small_importer.py FAULT FMU INPUT RESULT"""

import csv
import ctypes
import sys
import tempfile
import threading
import time as clock
import xml.etree.ElementTree as ET
import zipfile
from ctypes import byref, c_bool, c_char_p, c_double, c_int, c_size_t, c_uint32, c_void_p
from pathlib import Path

FAULT, ARCHIVE, INPUT, RESULT = sys.argv[1:]
STEP, STEPS = 0.125, 24
DISCARD, FATAL = 2, 4


class Failure(Exception):
    pass


def has(fault):
    return fault == FAULT


class EventInfo(ctypes.Structure):
    _fields_ = [*((name, c_int) for name in ("again", "end", "nominals", "states", "timed")), ("next", c_double)]


class Fmu:
    def __init__(self, folder):
        root = ET.parse(folder / "modelDescription.xml").getroot()
        self.is_fmi2, self.is_stepped = root.get("fmiVersion") == "2.0", root.find("CoSimulation") is not None
        self.token, self.resources = root.get("guid") or root.get("instantiationToken"), folder / "resources"
        self.references = {it.get("name"): int(it.get("valueReference")) for it in root.find("ModelVariables")}
        self.states = (c_double * len(root.findall(".//*[@derivative]")))()
        self.library = ctypes.CDLL(str(next(folder.glob("binaries/*/*.so"))))
        self.has_events = not (self.is_fmi2 and self.is_stepped)
        self.time, self.next_event, self.has_ended, self.handle = 0.0, None, False, None
        self.logger = ctypes.CFUNCTYPE(None, c_void_p, c_int, c_char_p, c_char_p)(self.log)
        self.handle = self.instantiate()

    def log(self, _environment, _status, _category, message):
        print(message.decode())
        if has("call-from-logger"):
            self.raw("SetDebugLogging", True, c_size_t(0), None)

    def function(self, name):
        return self.library[f"fmi{2 if self.is_fmi2 else 3}{name}"]

    def instantiate(self):
        token = b"{other}" if has("wrong-token") else self.token.encode()
        path = self.resources.as_uri() if self.is_fmi2 != has("path-for-uri") else f"{self.resources}/"
        path = {"no-slash": path.rstrip("/"), "unescaped-uri": path.replace("%20", " ")}.get(FAULT, path).encode()
        path = path.replace(b"%20", b"%2520") if has("lost-folder") else path
        if self.is_fmi2:
            name, arguments = "", (self.is_stepped, token, path, (c_void_p * 5)(), False, False)
        elif self.is_stepped:
            name, arguments = "CoSimulation", (token, path, 0, 0, 1, 1, None, c_size_t(0), None, self.logger, None)
        else:
            name, arguments = "ModelExchange", (token, path, 0, 0, None, self.logger)
        function = self.function(f"Instantiate{name}")
        function.restype = c_void_p
        return c_void_p(function(b"rudder", *arguments))

    def raw(self, name, *arguments):
        return self.function(name)(self.handle, *(c_double(it) if isinstance(it, float) else it for it in arguments))

    def call(self, name, *arguments):
        status = self.raw(name, *arguments)
        if status > DISCARD and not has("ignores-errors"):
            raise Failure(status)
        return status

    def access(self, verb, name, value=0.0, count=1):
        reference, number = c_uint32(self.references.get(name, 7)), c_double(value)
        rest = ("Real",) if self.is_fmi2 else ("Float64", c_size_t(count))
        self.call(verb + rest[0], byref(reference), c_size_t(1), byref(number), *rest[1:])
        return number.value

    def vector(self, name, values):
        return self.call(name, values, c_size_t(len(values)))

    def state(self, verb, argument):
        return self.call(f"{verb}FMU{'s' if self.is_fmi2 else 'S'}tate", argument)

    def initialize(self):
        experiment = (False, 0.0, 0.0, True, 1.0 if has("past-stop") else STEP * STEPS)
        if self.is_fmi2 and not has("no-set-up"):
            self.call("SetupExperiment", *experiment)
        self.call("EnterInitializationMode", *(() if self.is_fmi2 else experiment))
        self.call("ExitInitializationMode")
        if self.has_events:
            self.finish_event()

    def finish_event(self):
        info = EventInfo(again=not has("no-update"))
        while info.again:
            if self.is_fmi2:
                self.call("NewDiscreteStates", byref(info))
            else:
                fields = (getattr(EventInfo, name).offset for name, _ in EventInfo._fields_)
                self.call("UpdateDiscreteStates", *(byref(info, offset) for offset in fields))
            info.again &= not has("one-round")
        self.next_event = info.next if info.timed and not has("ignores-timed-events") else None
        self.call("EnterStepMode" if self.is_stepped else "EnterContinuousTimeMode")

    def advance(self, end):
        while self.time < end and not self.has_ended:
            needs_event = self.do_step(end) if self.is_stepped else self.euler_step(end)
            if needs_event and not has("ignores-events"):
                self.call("EnterEventMode")
                self.finish_event()
            self.has_ended &= not has("ignores-end")
            self.has_ended |= has("stops-at-early-return") and self.time < end

    def do_step(self, end):
        event, ended, early, reached = c_bool(), c_int(), c_bool(), c_double(end)
        results = () if self.is_fmi2 else map(byref, (event, ended, early, reached))
        step = 0.0 if has("empty-step") else end - self.time
        if self.call("DoStep", self.time, step, has("breaks-promise"), *results) == DISCARD:
            if self.is_fmi2:
                self.call("GetBooleanStatus", 3, byref(ended))
            if not ended and not has("ignores-discard"):
                raise Failure(DISCARD)
        self.time, self.has_ended = end if has("ignores-early-return") else reached.value, bool(ended)
        return event

    def euler_step(self, end):
        rates, event, ended = type(self.states)(), c_int(), c_int()
        if self.time == 0 or not has("ignores-jumps"):
            self.vector("GetContinuousStates", self.states)
        status = self.vector("GetDerivatives" if self.is_fmi2 else "GetContinuousStateDerivatives", rates)
        if status == DISCARD and not has("ignores-discard"):
            raise Failure(DISCARD)
        until = min(end, self.time + STEP / 4, self.next_event or end)
        self.states[:] = [state + (until - self.time) * rate for state, rate in zip(self.states, rates, strict=True)]
        self.time = until
        self.call("SetTime", until)
        self.vector("SetContinuousStates", self.states)
        if not has("completes-no-step"):
            self.call("CompletedIntegratorStep", False, byref(event), byref(ended))
        self.has_ended = bool(ended)
        return event or until == self.next_event


def race(fmu):
    threads = [threading.Thread(target=lambda: [fmu.access("Get", "angle_deg") for _ in range(100)]) for _ in "ab"]
    [thread.start() for thread in threads]
    [thread.join() for thread in threads]


def roll_back(fmu):
    state = c_void_p()
    fmu.state("Get", byref(state))
    kept, time = c_void_p(state.value), fmu.time
    if has("tries-a-step"):
        fmu.access("Set", "pwm_pct", -33.0)
    if has("breaks-promise") or has("tries-a-step"):
        fmu.advance(time + STEP)
        fmu.advance(time + 2 * STEP)
    if has("stale-state"):
        fmu.state("Free", byref(state))
    fmu.state("Set", kept)
    fmu.time = time
    if not has("leaks-state"):
        fmu.state("Free", byref(state))


BEFORE_INITIALIZATION = {
    "early-get": lambda fmu: fmu.access("Get", "friction" if fmu.is_fmi2 else "effective_pwm_pct"),
    # So fast that the rudder hits its stop.
    "ignores-jumps": lambda fmu: fmu.access("Set", "initial_angular_vel_dps", 200.0),
    "early-input": lambda fmu: fmu.access("Set", "pwm_pct"),
    "early-step": lambda fmu: fmu.advance(STEP),
    "second-instance": lambda fmu: fmu.function("FreeInstance")(fmu.instantiate()),
}
MIDWAY = {
    "boolean-as-float": lambda fmu: fmu.access("Get", "at_end_stop"),
    "float-as-integer": lambda fmu: fmu.call("GetInt32", (c_uint32 * 1)(), c_size_t(1), (c_int * 1)(), c_size_t(1)),
    "unknown-reference": lambda fmu: fmu.access("Get", "nothing"),
    "wrong-count": lambda fmu: fmu.access("Get", "angle_deg", count=2),
    "null-values": lambda fmu: fmu.call("GetFloat64", None, c_size_t(1), None, c_size_t(1)),
    "sets-parameter": lambda fmu: fmu.access("Set", "max_angle_deg", 20.0),
    "unknown-category": lambda fmu: fmu.call("SetDebugLogging", True, c_size_t(1), (c_char_p * 1)(b"logAll")),
    "configures": lambda fmu: fmu.call("EnterConfigurationMode"),
    "get-after-set": lambda fmu: (fmu.access("Set", "pwm_pct", 100.0), fmu.access("Get", "angle_deg")),
    "skips-time": lambda fmu: setattr(fmu, "time", fmu.time + STEP / 2),
    "uneven-step": lambda fmu: fmu.advance(fmu.time + STEP / 2),
    "goes-back": lambda fmu: (fmu.call("SetTime", 0.0), fmu.call("SetTime", fmu.time)),
    "time-in-event": lambda fmu: (fmu.call("EnterEventMode"), fmu.call("SetTime", fmu.time), fmu.finish_event()),
    "negative-friction": lambda fmu: fmu.access("Set", "friction", -2.0),
    "races": race,
    "crashes": lambda _: ctypes.string_at(0),
    "hangs": lambda _: clock.sleep(600),
}


def simulate(fmu, rows):
    schedule = [
        (float(time), float(value)) for time, value in list(csv.reader(Path(INPUT).read_text().splitlines()))[1:]
    ]
    BEFORE_INITIALIZATION.get(FAULT, id)(fmu)
    fmu.initialize()
    for index in range(STEPS):
        now = index * STEP
        rows.append([fmu.time, fmu.access("Get", "angle_deg")])
        if index == STEPS // 2:
            MIDWAY.get(FAULT, roll_back)(fmu)
        wanted, late = ([value for time, value in schedule if time <= max(at, 0)][-1] for at in (now, now - STEP))
        fmu.access("Set", "pwm_pct", {"late-input": late, "half-the-input": wanted / 2}.get(FAULT, wanted))
        rows[-1].append(wanted)
        fmu.advance(now + STEP)
        if fmu.has_ended:
            break
    fmu.call("Terminate")


def write(rows):
    if has("shifted-rows"):
        rows = [[row[0], after[1], row[2]] for row, after in zip(rows, rows[1:], strict=False)]
    if has("invented-row"):
        rows.append([99.0, *rows[-1][1:]])
    if has("rounded-times"):
        rows = [[round(time, 2), *rest] for time, *rest in rows]
    rows = {"first-row-only": rows[:1], "backward-rows": rows[::-1]}.get(FAULT, rows)
    change = {"zeros": lambda _: 0, "six-digits": lambda it: float(f"{it:g}"), "radians": lambda it: it / 57.3}.get(
        FAULT, float
    )
    lines = [f"{time},{change(angle)},{pwm}\n" for time, angle, pwm in rows]
    if not has("no-result"):
        Path(RESULT).write_text("time,angle_deg,pwm_pct\n" + "".join(lines))


def main(folder):
    zipfile.ZipFile(ARCHIVE).extractall(folder)
    fmu, rows, status = Fmu(folder), [], 0
    try:
        if fmu.handle:
            simulate(fmu, rows)
    except Failure as failure:
        (status,) = failure.args
        if has("terminates-after-error"):
            fmu.raw("Terminate")
    if (status != FATAL or has("frees-after-fatal")) and not has("leaks-instance"):
        fmu.raw("FreeInstance")
    if has("frees-twice"):
        fmu.raw("FreeInstance")
    write(rows)
    return status


with tempfile.TemporaryDirectory(prefix="a space ") as temporary:
    sys.exit(main(Path(temporary)))
