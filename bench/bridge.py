"""A lockstep frame through the bridge, beside a bare echo of packets of the same sizes."""

import statistics
import struct
import subprocess
import tempfile
from pathlib import Path

from build_peers import ROOT
from harness import HARNESS
from pymavlink.dialects.v20 import common

FRAMES, ROUNDS = 20_000, 9
CODEC = common.MAVLink(None, 1, 1)
# The motors differ, so that the vehicle keeps moving.
PACKETS = {
    "ardupilot": ("udp", struct.pack("<HHI16H", 18458, 1200, 0, 1700, 1700, 1701, 1701, *[0] * 12)),
    "px4": ("tcp", CODEC.hil_actuator_controls_encode(0, [0.7, 0.7, 0.701, 0.701, *[0] * 12], 129, 1).pack(CODEC)),
}


def exchange(client: Path, protocol: str, *server: str | Path) -> tuple[float, str]:
    """The seconds of one frame, and the size of its answer."""
    kind, packet = PACKETS[protocol]
    with subprocess.Popen(server, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        port = next(line for line in process.stderr or [] if line.startswith("waiting")).split(":")[-1].strip()
        done = subprocess.run(
            [client, kind, port, str(FRAMES), packet.hex()], check=True, capture_output=True, text=True
        )
        process.terminate()
    seconds, size = done.stdout.split()
    return float(seconds), size


def report() -> None:
    print(f"\na lockstep frame over a bare echo, as the median of {ROUNDS} pairs")
    with tempfile.TemporaryDirectory() as folder:
        client = Path(folder) / "frames"
        subprocess.run(["cc", "-O2", str(ROOT / "bench/frames.c"), "-o", str(client)], check=True)
        for fmu in ("rdd2", "rdd2-hil"):
            for protocol, (kind, _) in PACKETS.items():
                pairs = []
                for _round in range(ROUNDS):
                    flags = [f"--protocol={protocol}", "--listen=127.0.0.1:0"]
                    ours, size = exchange(client, protocol, HARNESS, "bridge", ROOT / f"dist/{fmu}.fmu", *flags)
                    pairs.append((ours, exchange(client, protocol, client, kind, "0", size)[0]))
                ratio, echo = statistics.median(a / b for a, b in pairs), statistics.median(b for _, b in pairs)
                print(f"  {fmu + ', ' + protocol:26} {ratio:6.2f} x {echo * 1e6:6.1f} µs")
