"""`fmu-harness bridge` under stand-ins for each firmware, on loopback ports and pseudo-terminals of the tests' own."""

import contextlib
import json
import math
import os
import pty
import select
import socket
import struct
import subprocess
import time
import tty

import pytest
from autopilot import ENDS_AT, Estimator, euler, motors, to_world
from pymavlink.dialects.v20 import common as mavlink
from support import ARRAYS, AUV, HIL, RDD2, ROOT, RUDDER, columns, environment, flags, numbers, refusal

# Which output drives each motor, from the front right clockwise.
ORDERS = {"ardupilot": [0, 3, 1, 2], "px4": [0, 3, 1, 2], "betaflight": [1, 0, 2, 3]}
WHERE = "truth.positionWorldEnu_m[{}]".format
HELD = flags(
    "limit", f"{WHERE(1)}=-1.4:-0.6@7:9 {WHERE(2)}=0.6:1.4@7:9 {WHERE(3)}=1.6:2.5@7:9 truth.eulerRpy_rad[3]=1:1.15@7:9"
)
MISSION = [*HELD, f"--limit={WHERE(3)}=0:0.11@0:0.3", f"--stop-time={ENDS_AT}"]


class Bridge:
    def __init__(self, fmu, protocol, *more, time_limit=100):
        command = [
            "fmu-harness",
            "bridge",
            fmu,
            f"--protocol={protocol}",
            "--listen=127.0.0.1:0",
            f"--time-limit={time_limit}",
            *more,
        ]
        self.process = subprocess.Popen(
            list(map(str, command)), env=environment(), stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        )
        self.said = ""
        while not (line := self.process.stderr.readline()).startswith("waiting for"):
            assert line, self.said
            self.said += line
        self.address = ("127.0.0.1", int(line.split(":")[-1])) if "127.0.0.1" in line else None

    def is_running(self):
        return self.process.poll() is None

    def end(self, status=0, interrupt=False):
        if interrupt:
            self.process.terminate()
        printed, said = self.process.communicate(timeout=60)
        assert self.process.returncode == status, printed + said
        return printed


@pytest.fixture
def bridge():
    started = []
    yield lambda *arguments: started.append(Bridge(*arguments)) or started[-1]
    for each in started:
        each.process.kill()


def udp(port=0):
    link = socket.socket(type=socket.SOCK_DGRAM)
    link.bind(("127.0.0.1", port))
    link.settimeout(10)
    return link


def in_order(order, commands):
    return [commands[order.index(output)] for output in range(4)]


def servos(counter, commands=(0, 0, 0, 0), rate=400):
    return struct.pack("<HHI16H", 18458, rate, counter, *(round(1000 + 1000 * it) for it in commands), *[0] * 12)


def ask(link, running, packet):
    link.sendto(packet, running.address)
    return link.recv(4096)


def fly_ardupilot(running, order):
    link, commands = udp(), [0] * 4
    for counter in range(ENDS_AT * 400):
        state = json.loads(ask(link, running, servos(counter, in_order(order, commands))))
        commands = motors(
            state["timestamp"], state["position"], state["velocity"], euler(*state["quaternion"]), state["imu"]["gyro"]
        )
    return state


@pytest.mark.parametrize("fmu", [RDD2, ARRAYS, HIL])
def test_ardupilot_flies_the_mission(bridge, fmu):
    running = bridge(fmu, "ardupilot", *MISSION, "--start-value=startAtRest=true")
    assert fly_ardupilot(running, ORDERS["ardupilot"])["imu"]["accel_body"] == pytest.approx([0, 0, -9.81], abs=0.2)
    assert "3600 frames, 0 late, 0 lost" in running.end()


@pytest.mark.parametrize("order", [[3, 0, 1, 2], [1, 3, 0, 2], [0, 2, 1, 3], [1, 2, 0, 3]])
def test_swapped_motors_fail_the_mission(bridge, order):
    running = bridge(HIL, "ardupilot", *MISSION)
    fly_ardupilot(running, order)
    assert "FAIL" in running.end(status=1)


def test_a_wrong_frame_fails_the_mission(bridge, tmp_path):
    (tmp_path / "map.toml").write_text((ROOT / "test-harness/maps/rdd2.toml").read_text().replace('"ENU"', '"NED"'))
    running = bridge(RDD2, "ardupilot", *HELD, f"--stop-time={ENDS_AT}", "--map", tmp_path / "map.toml")
    fly_ardupilot(running, ORDERS["ardupilot"])
    assert "FAIL" in running.end(status=1)


def test_repeats_gaps_restarts_and_foreign_packets_are_counted_and_an_interrupt_keeps_the_recording(bridge, tmp_path):
    running = bridge(RDD2, "ardupilot", "--output-file", tmp_path / "out.csv", "--plot", tmp_path / "out.svg")
    link, full = udp(), [1] * 4
    first = ask(link, running, servos(5, full))
    assert first.startswith(b'\n{"timestamp":0.0025,"imu":{"gyro":[') and first.endswith(b"}\n") and b" " not in first
    assert ask(link, running, servos(5)) == first
    for foreign in (b"", servos(6)[:-1], servos(6) + b"x", b"\0" + servos(6)[1:], servos(6, rate=0)):
        link.sendto(foreign, running.address)
    wide = struct.pack("<HHI32H", 29569, 100, 8, *[2000] * 32)
    assert json.loads(ask(link, running, wide))["timestamp"] == 0.0125
    assert ask(udp(), running, servos(0, full)) == first
    assert "3 frames, 0 late, 2 lost, 1 repeated, 5 dropped, 1 restarts" in running.end(interrupt=True)
    assert numbers((tmp_path / "out.csv").read_text(), "time") == pytest.approx([0, 0.0025, 0.0125, 0.015])
    assert "<svg" in (tmp_path / "out.svg").read_text()


def test_an_input_file_fails_a_motor_in_flight(bridge, tmp_path):
    (tmp_path / "in.csv").write_text("time,disturbance.rotorEffectiveness[2]\n0,1\n2,0\n")
    limits = flags("limit", "crashed=0:0@0:2 crashed=0:0 crashed=0:1@20:")
    running = bridge(HIL, "ardupilot", "--input-file", tmp_path / "in.csv", f"--stop-time={ENDS_AT}", *limits)
    fly_ardupilot(running, ORDERS["ardupilot"])
    before, after, never = running.end(status=1).splitlines()[1:]
    assert before.startswith("pass") and after.startswith("FAIL crashed is 1 at t = 2.") and "never judged" in never


@pytest.mark.parametrize("path", ["test-harness/maps/auv.toml", "tests/pinned/auv.v1.map.toml"])
def test_the_auv_has_a_map(bridge, path):
    running = bridge(AUV, "ardupilot", "--map", ROOT / path, "--stop-time=20")
    link = udp()
    for counter in range(1000):
        state = json.loads(ask(link, running, servos(counter, [0, 0.5, 2109.54 / 4300, 0.5 + 0.34709], rate=50)))
    assert state["imu"]["gyro"] == pytest.approx([0, 0, 0.1], abs=1e-3)
    assert state["imu"]["accel_body"] == pytest.approx([0, 0.15, -9.80665], abs=3e-3)
    running.end()


def test_mistakes_are_named_before_the_link_opens(tmp_path):
    def refuse(fmu, protocol, *more):
        said = refusal("bridge", fmu, "--protocol", protocol, "--listen=127.0.0.1:0", *more)
        assert "waiting" not in said
        return said

    assert 'the signal accel: no variable "imuMean.specificForceBodyFlu_m_s2"' in refuse(RUDDER, "px4")
    for old, new, message in [
        ('"u", "v", "w"', '"u", "v"', "needs 3 values"),
        ('"p", ', '"x", ', "m can't be converted to rad/s"),
        ("gyro", "giro", "giro is no signal"),
        ("output = 3", "output = 16", "outputs 0 to 15"),
    ]:
        (tmp_path / "map.toml").write_text((ROOT / "test-harness/maps/auv.toml").read_text().replace(old, new))
        assert message in refuse(AUV, "px4", "--map", tmp_path / "map.toml")
    (tmp_path / "sticks.csv").write_text("time,throttle\n0,0.5\n")
    assert "line 2, column 2" in refuse(RDD2, "betaflight", "--sticks", tmp_path / "sticks.csv")
    assert "only for px4" in refuse(RDD2, "ardupilot", "--serial", tmp_path / "none")


class Px4:
    """Answers each HIL_SENSOR, from the IMU, the magnetometer, the barometer and the GPS."""

    def __init__(self, write):
        self.write, self.codec, self.estimate = write, mavlink.MAVLink(None, 1, 1), Estimator()
        self.time, self.altitude, self.others = 0, None, []

    def controls(self, microseconds, outputs):
        return self.codec.hil_actuator_controls_encode(microseconds, [*outputs, *[0] * 12], 129, 0xF0F1).pack(
            self.codec
        )

    def take(self, received):
        for it in self.codec.parse_buffer(received) or []:
            if it.get_type() == "HIL_SENSOR":
                self.sense(it)
            elif it.get_type() != "HIL_GPS":
                self.others.append(it.get_type())
            elif self.altitude is not None:
                assert (it.fix_type, round(it.alt / 1000 - self.altitude)) == (3, 0)
                self.estimate.correct(
                    0.05, it.lat / 1e7, it.lon / 1e7, self.altitude, [it.vn / 100, it.ve / 100, it.vd / 100], age=0.1
                )

    def sense(self, it):
        def heading_at(roll, pitch):
            north, east, _ = to_world((roll, pitch, 0), (it.xmag, it.ymag, it.zmag))
            return math.atan2(1.2, 21.5) - math.atan2(east, north)

        assert it.fields_updated in (0x3F, 0x1FF, 0x1A3F, 0x1BFF)
        assert math.hypot(it.xmag, it.ymag, it.zmag) == pytest.approx(0.481, abs=0.005)
        step, self.time, gyro = it.time_usec / 1e6 - self.time, it.time_usec / 1e6, (it.xgyro, it.ygyro, it.zgyro)
        altitude = 44330.8 * (1 - (it.abs_pressure / 1013.25) ** 0.190263)
        self.altitude, estimate = altitude, self.estimate
        estimate.move(step, gyro, (it.xacc, it.yacc, it.zacc), heading_at)
        commands = motors(self.time, estimate.position, estimate.velocity, estimate.attitude, gyro)
        self.write(self.controls(it.time_usec, in_order(ORDERS["px4"], commands)))


def tcp(running):
    link = socket.create_connection(running.address, timeout=10)
    link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return link


@pytest.mark.parametrize("fmu", [HIL, RDD2])
def test_px4_flies_the_mission_over_tcp(bridge, fmu):
    running = bridge(fmu, "px4", *MISSION, "--start-value=startAtRest=true")
    assert ("stale" in running.said) == (fmu == RDD2)
    link = tcp(running)
    px4 = Px4(link.sendall)
    while px4.time < ENDS_AT:
        px4.take(link.recv(4096))
    assert " 0 dropped" in running.end()


def test_px4_boots_without_answers_and_a_new_connection_is_a_restart(bridge):
    running = bridge(HIL, "px4", *flags("start-value", "barometer.fault=1 gps.fault=1"))

    def sensors(link, codec):
        while True:
            for it in codec.parse_buffer(link.recv(4096)) or []:
                if it.get_type() == "HIL_SENSOR":
                    yield it
                else:
                    assert it.fix_type == 0

    for _ in range(2):
        with tcp(running) as link:
            px4 = Px4(None)
            stream = sensors(link, px4.codec)
            assert [(it.time_usec, it.fields_updated) for it in (next(stream), next(stream))] == [
                (4000, 0x1FF),
                (8000, 0x3F),
            ]
            # Its clock is far ahead, so that this one answer counts for every step so far.
            link.sendall(b"junk" + px4.controls(10**9, [0] * 4) + px4.controls(1, [math.nan] * 4))
            time.sleep(0.3)
            link.sendall(px4.controls(10**9, [0] * 4))
            time.sleep(0.2)
            link.settimeout(0.1)
            times = []
            with pytest.raises(TimeoutError):
                times.extend(it.time_usec for it in stream)
            assert times == sorted(set(times))
    assert "2 frames, 0 late, 0 lost, 2 repeated, 4 dropped, 1 restarts" in running.end(interrupt=True)


def answer_px4(running, is_answered):
    """The times of all sensor messages."""
    link, px4, times = tcp(running), Px4(None), []
    # The flight may end before the bridge has read the last answer.
    with contextlib.suppress(ConnectionError):
        while received := link.recv(4096):
            for it in px4.codec.parse_buffer(received) or []:
                if it.get_type() == "HIL_SENSOR":
                    times.append(it.time_usec)
                    if is_answered(it):
                        link.sendall(px4.controls(it.time_usec, [0] * 4))
    return times


def test_steps_that_px4_does_not_answer_are_not_waited_for(bridge, tmp_path):
    (tmp_path / "in.csv").write_text("time,gyroscope.fault\n0,0\n1,0\n1,1\n2,1\n2,0\n")
    running = bridge(HIL, "px4", "--output-interval=0.001", "--stop-time=3", "--input-file", tmp_path / "in.csv")
    times = answer_px4(running, lambda it: it.time_usec % 3000 == 1000 and it.fields_updated & 0x38)
    assert times == list(range(1000, 3_000_001, 1000))
    assert int(running.end().split(" lost")[0].split()[-1]) < 10


@pytest.mark.parametrize(("more", "delay"), [([], 0.01), (["--start-value=gps.delay_s=0.2"], 0.2)])
def test_the_gps_has_the_delay_that_px4_assumes(bridge, more, delay):
    running = bridge(HIL, "px4", "--stop-time=0.02", f"--limit=gps.delay_s={delay}:{delay}", *more)
    answer_px4(running, lambda _: True)
    running.end()


@pytest.mark.parametrize(
    ("until", "verdict"), [(0, "never sent its outputs"), (100_000, "sent no outputs after t = 0.1")]
)
def test_firmware_that_never_speaks_or_dies_fails_the_flight(bridge, until, verdict):
    running = bridge(HIL, "px4", "--stop-time=0.8")
    answer_px4(running, lambda it: it.time_usec <= until)
    assert f"FAIL the firmware {verdict}" in running.end(status=1)


def test_a_flight_that_is_stopped_at_its_time_limit_keeps_its_verdicts_and_its_plot(tmp_path):
    more = ["--stop-time=60", "--plot", tmp_path / "out.svg", f"--limit={WHERE(3)}=:0.01"]
    running = Bridge(RDD2, "ardupilot", *more, time_limit=3)
    ask(udp(), running, servos(0))
    printed = running.end(status=2)
    assert "1 frames" in printed and "FAIL" in printed and "<svg" in (tmp_path / "out.svg").read_text()


def test_px4_flies_the_mission_over_a_pseudo_terminal_and_reaches_the_ground_station(bridge):
    (board, port), station = pty.openpty(), udp()
    tty.setraw(port)
    ground = f"--ground-station=127.0.0.1:{station.getsockname()[1]}"
    px4 = Px4(lambda frame: os.write(board, frame))
    began, running = time.monotonic(), bridge(HIL, "px4", *MISSION, "--serial", os.ttyname(port), ground)
    heartbeat = px4.codec.heartbeat_encode(2, 12, 0, 0, 3).pack(px4.codec)
    os.write(board, heartbeat)
    passed, sender = station.recvfrom(4096)
    station.sendto(px4.codec.param_request_list_encode(1, 1).pack(px4.codec), sender)
    while running.is_running():
        if select.select([board], [], [], 0.1)[0]:
            px4.take(os.read(board, 4096))
    running.end()
    assert (passed, set(px4.others)) == (heartbeat, {"HEARTBEAT", "PARAM_REQUEST_LIST"})
    assert px4.others.count("HEARTBEAT") >= ENDS_AT
    assert time.monotonic() - began > ENDS_AT - 0.1


def neighbouring_ports():
    while True:
        first = udp()
        try:
            return first, udp(first.getsockname()[1] + 1)
        except (OSError, OverflowError):
            first.close()


def test_betaflight_flies_the_mission_once_a_stick_has_armed_it(bridge, tmp_path):
    (tmp_path / "sticks.csv").write_text("Time;Throttle;AUX1\n0;1000;1000\n0,25;1200;2000\n")
    (states, radio), estimate, sticks = neighbouring_ports(), Estimator(), []
    firmware = f"--firmware=127.0.0.1:{states.getsockname()[1]}"
    running = bridge(
        HIL, "betaflight", *MISSION, firmware, "--sticks", tmp_path / "sticks.csv", "--output-interval=0.005"
    )
    states.sendto(struct.pack("<4f", *[math.inf] * 4), running.address)
    for count in range(1, ENDS_AT * 200 + 1):
        clock, *gyro, ax, ay, az, qz, qy, qx, qw, east, north, up, longitude, latitude, altitude, _ = struct.unpack(
            "<18d", states.recv(999)
        )
        while select.select([radio], [], [], 0)[0]:
            sticks.append(struct.unpack("<d16H", radio.recv(999))[1:6])
        gyro, heading = (gyro[0], gyro[1], -gyro[2]), math.pi / 2 - euler(qw, qx, qy, qz)[2]
        estimate.move(0.005, gyro, (-ax, ay, az), lambda *_, heading=heading: heading)
        estimate.correct(0.01, -latitude, -longitude, altitude, (north, east, -up))
        commands = motors(count / 200, estimate.position, estimate.velocity, estimate.attitude, gyro)
        is_armed = bool(sticks) and sticks[-1][4] > 1700
        states.sendto(
            struct.pack("<4f", *in_order(ORDERS["betaflight"], [it * is_armed for it in commands])), running.address
        )
        assert clock == 0
    assert " 1 dropped" in running.end()
    assert (sticks[0], sticks[-1]) == ((1500, 1500, 1000, 1500, 1000), (1500, 1500, 1200, 1500, 2000))


def test_simulate_in_real_time_writes_each_row_as_it_comes():
    command = ["fmu-harness", "simulate", str(RUDDER), "--realtime", "--stop-time=3600", "--output-interval=0.2"]
    began = time.monotonic()
    with subprocess.Popen(
        command, env=environment(), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as process:
        rows = "".join(process.stdout.readline() for _ in range(4))
        process.terminate()
    assert columns(rows)["time"] == ["0", "0.2", "0.4"]
    assert time.monotonic() - began > 0.4
