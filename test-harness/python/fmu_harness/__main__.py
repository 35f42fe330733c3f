"""`python -m fmu_harness` is the `fmu-harness` command."""

from ._command import main

main()
