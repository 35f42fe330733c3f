"""How the harness's time grows with the size of a model, on a chain of lags in C."""

import subprocess
import tempfile
import zipfile
from pathlib import Path

from build_peers import ROOT
from harness import HARNESS, measure


def chain(folder: Path, count: int, interface: str) -> Path:
    """An FMU that declares which states each rate follows, and gives no derivatives."""
    library, path = folder / "chain.so", folder / f"chain-{count}.fmu"
    subprocess.run(
        ["cc", "-O2", "-shared", "-fPIC", f"-DCOUNT={count}", ROOT / "bench/chain.c", "-o", library], check=True
    )
    variables = structure = ""
    for state in range(2, 2 + 2 * count, 2):
        variables += f'<Float64 name="x{state}" valueReference="{state}" initial="exact" start="0"/>'
        variables += f'<Float64 name="der(x{state})" valueReference="{state + 1}" derivative="{state}"/>'
        structure += f'<ContinuousStateDerivative valueReference="{state + 1}" dependencies="{state - 2} {state}"/>'
    xml = f"""<fmiModelDescription fmiVersion="3.0" modelName="chain" instantiationToken="chain">
      <{interface} modelIdentifier="chain" canHandleVariableCommunicationStepSize="true"/>
      <DefaultExperiment stopTime="10" stepSize="0.1"/>
      <ModelVariables><Float64 name="u" valueReference="0" causality="input" start="1"/>
        <Float64 name="y" valueReference="1" causality="output"/>{variables}</ModelVariables>
      <ModelStructure><Output valueReference="1" dependencies="{2 * count}"/>{structure}</ModelStructure>
    </fmiModelDescription>"""
    with zipfile.ZipFile(path, "w") as archive:
        archive.write(library, "binaries/x86_64-linux/chain.so")
        archive.writestr("modelDescription.xml", xml)
    return path


def report() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        small, large = (measure(HARNESS, "simulate", chain(folder, it, "ModelExchange"))[0] for it in (100, 1000))
        print("\na stiff chain of lags as Model Exchange, as a whole command")
        print(f"  1000 states over 100       {large / small:6.1f} x {large:6.3f} s")

        lag, system = chain(folder, 1, "CoSimulation"), folder / "chain.ssp"
        wires = [f"--connect=c{at}.y=c{at + 1}.u" for at in range(199)]
        parts = [f"c{at}={lag}" for at in range(200)]
        subprocess.run([str(HARNESS), "connect", *parts, *wires, f"--output-file={system}"], check=True)
        print(f"  linearize 200 components   {measure(HARNESS, 'linearize', system)[0]:6.2f} s")
