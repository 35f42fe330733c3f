"""The `fmu-harness` command. Run as a script, this is also the child process in which an FMU runs."""

import os
import signal
import sys
import types

if __name__ == "__main__":
    # The package's own start would import NumPy, which takes longer than many a study.
    sys.modules["fmu_harness"] = types.ModuleType("fmu_harness")
    sys.modules["fmu_harness"].__path__ = [os.path.dirname(__file__)]  # noqa: PTH120

from fmu_harness import _native


def launch_children_here() -> None:
    _native.launch_with(sys.executable, ["-P", __file__])


def main() -> None:
    launch_children_here()
    # The command sees to interrupts itself.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_native.main(sys.argv[1:]))


if __name__ == "__main__":
    main()
