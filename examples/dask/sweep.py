"""Spreads an `fmu-harness sweep` over a Dask cluster, and prints the rows that one machine would.

Each worker needs fmu-harness on its PATH. The FMU is sent along; any other file that the sweep's
flags name must be at the same path on every worker.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from dask.distributed import Client


def run_shard(shard: str, fmu: bytes, flags: list[str]) -> str:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "plant.fmu"
        path.write_bytes(fmu)
        command = ["fmu-harness", "sweep", str(path), *flags, "--shard", shard, "--threads", "1"]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return done.stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scheduler", help="address of a Dask scheduler (default: a local cluster)")
    parser.add_argument("--shards", type=int, default=8, help="parts to cut the study into")
    parser.add_argument("fmu", type=Path)
    parser.add_argument("flags", nargs=argparse.REMAINDER, help="flags for fmu-harness sweep")
    arguments = parser.parse_args()

    local = {} if arguments.scheduler else {"host": "127.0.0.1", "dashboard_address": None}
    with Client(arguments.scheduler, **local) as client:
        fmu = client.scatter(arguments.fmu.read_bytes(), broadcast=True)
        shards = [f"{part + 1}/{arguments.shards}" for part in range(arguments.shards)]
        for index, future in enumerate(client.map(run_shard, shards, fmu=fmu, flags=arguments.flags)):
            header, newline, rows = future.result().partition("\n")
            sys.stdout.write(header + newline + rows if index == 0 else rows)


if __name__ == "__main__":
    main()
