"""Audits each master on the rudder, and prints the rules that it breaks. Usage: audit.py FOLDER [MASTER…]"""

import json
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from table import CELLS, ROOT, Cell


def row(folder: Path, cell: Cell) -> str:
    audit = [str(ROOT / "target/release/fmu-harness"), "audit", str(folder / f"rudder{cell.suffix}-audit.fmu")]
    with tempfile.TemporaryDirectory() as scratch:
        command = [*audit, "--json", "--", *cell.command("{fmu}", cell.runs["rudder"], scratch)]
        report = subprocess.run(command, cwd=scratch, stdout=subprocess.PIPE, text=True).stdout
    (folder / f"{cell.driver}{cell.suffix}.json").write_text(report)
    verdicts = json.loads(report)["verdicts"]
    rules = {it["scenario"]: sorted({finding["rule"] for finding in it["findings"]}) for it in verdicts}
    always = rules.pop("plain")
    further = {scenario: [rule for rule in found if rule not in always] for scenario, found in rules.items()}
    columns = [
        ", ".join(always),
        "; ".join(f"`{scenario}`: {', '.join(found)}" for scenario, found in further.items() if found),
    ]
    return f"| {cell.master} | {cell.interface} | {' | '.join(column or 'none' for column in columns)} |"


if __name__ == "__main__":
    folder, masters = Path(sys.argv[1]).resolve(), sys.argv[2:]
    print("| master | interface | findings in `plain` | further findings |\n|---|---|---|---|")
    cells = [cell for cell in CELLS if not masters or cell.master in masters]
    with ThreadPoolExecutor(2) as pool:
        print("\n".join(pool.map(lambda cell: row(folder, cell), cells)))
