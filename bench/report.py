"""Prints every figure of docs/performance.md."""

import argparse

import bridge
import exchanges
import harness
import sparse
import stiff
import systems

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("--no-peers", action="store_true", help="leave out the other exporters")
    parser.add_argument(
        "--only", choices=["exchanges", "stiff", "sparse", "harness", "systems", "bridge"], help="run one part"
    )
    arguments = parser.parse_args()
    if arguments.only in (None, "exchanges"):
        exchanges.report(with_peers=not arguments.no_peers)
    if arguments.only in (None, "stiff"):
        stiff.report()
    if arguments.only in (None, "sparse"):
        sparse.report()
    if arguments.only in (None, "harness"):
        harness.report()
    if arguments.only in (None, "systems"):
        systems.report()
    if arguments.only in (None, "bridge"):
        bridge.report()
