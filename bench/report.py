"""Prints every figure of docs/performance.md."""

import argparse
import importlib

PARTS = ["exchanges", "stiff", "sparse", "implicit", "harness", "scale", "systems", "package", "bridge"]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("--no-peers", action="store_true", help="leave out the other exporters")
    parser.add_argument("--only", choices=PARTS, action="append", help="run one part; repeatable")
    arguments = parser.parse_args()
    for name in arguments.only or PARTS:
        options = {"with_peers": not arguments.no_peers} if name in ("exchanges", "implicit") else {}
        importlib.import_module(name).report(**options)
