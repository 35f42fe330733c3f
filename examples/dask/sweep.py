"""Spreads an `fmu-harness sweep` over a Dask cluster, and prints the rows that one machine would.

Each worker needs the package fmu_harness. The FMU is pickled and sent along; any other file that the
sweep's flags name must be at the same path on every worker.
"""

import argparse
import subprocess
import sys

import fmu_harness
from dask.distributed import Client


def run_shard(shard: str, fmu: fmu_harness.Fmu, flags: list[str]) -> str:
    command = [sys.executable, "-m", "fmu_harness", "sweep", str(fmu.path), *flags, "--shard", shard, "--threads", "1"]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return done.stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scheduler", help="address of a Dask scheduler (default: a local cluster)")
    parser.add_argument("--shards", type=int, default=8, help="parts to cut the study into")
    parser.add_argument("fmu", type=fmu_harness.open)
    parser.add_argument("flags", nargs=argparse.REMAINDER, help="flags for fmu-harness sweep")
    arguments = parser.parse_args()

    local = {} if arguments.scheduler else {"host": "127.0.0.1", "dashboard_address": None}
    with Client(arguments.scheduler, **local) as client:
        fmu = client.scatter(arguments.fmu, broadcast=True)
        shards = [f"{part + 1}/{arguments.shards}" for part in range(arguments.shards)]
        for index, future in enumerate(client.map(run_shard, shards, fmu=fmu, flags=arguments.flags)):
            header, newline, rows = future.result().partition("\n")
            sys.stdout.write(header + newline + rows if index == 0 else rows)


if __name__ == "__main__":
    main()
