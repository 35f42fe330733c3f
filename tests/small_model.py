"""Packs a few lines of C as an FMU of FMI 2, as another exporter might.

A variable is "KIND NAME[=START] [XML attributes]". A state is an output too, and the rate of x is der_x."""

import zipfile

from support import ROOT, run

KINDS = {
    "input": 'causality="input"',
    "output": 'causality="output"',
    "parameter": 'causality="parameter" variability="fixed"',
    "state": 'causality="output" initial="exact"',
    "local": "",
    "discrete": 'causality="output" variability="discrete"',
}
ROLLS_BACK = 'canGetAndSetFMUstate="true"'


def pack(path, variables, interface="me", flags=ROLLS_BACK, experiment='stopTime="1"', needs=None, **code):
    """`needs` gives each output's dependencies. `code` has the bodies and the constants of small_model.c."""
    rows = [
        (kind, *head.partition("=")[::2], rest) for kind, head, rest in (f"{it} ".split(" ", 2) for it in variables)
    ]
    states = [at for at, row in enumerate(rows) if row[0] == "state"]
    rates = list(range(len(rows), len(rows) + len(states)))
    rows += [("local", f"der_{rows[at][1]}", "", f'derivative="{at + 1}"') for at in states]
    header = f"enum {{ NX = {len(states)} }};\n"
    header += f"static const double NOMINAL = {code.get('nominal', 1)}, SLOPE = {code.get('slope', 0)};\n"
    for name, places in (("X", states), ("DX", rates)):
        header += f"static const int {name}[] = {{{','.join(map(str, [*places, 0]))}}};\n"
    header += "".join(f"#define {row[1]} (m->v[{at}])\n" for at, row in enumerate(rows))
    code["start"] = "".join(f"{row[1]} = {row[2]};" for row in rows if row[2])
    for name in ("start", "init", "calc", "event", "done", "step"):
        header += f"static int {name}(M *m{', double h' * (name == 'step')}) {{ {code.get(name, '')}; return 0; }}\n"
    header += "".join(f"#undef {row[1]}\n" for row in rows)
    (path.parent / "model.h").write_text(header)
    library = path.with_suffix(".so")
    run("cc", "-w", "-shared", "-fPIC", "-I", path.parent, ROOT / "tests/c/small_model.c", "-o", library, "-lm")

    varies = f'canHandleVariableCommunicationStepSize="{str(interface != "fixed").lower()}"'
    face = "ModelExchange" if interface == "me" else f"CoSimulation {varies}"
    xml = f"""<fmiModelDescription fmiVersion="2.0" modelName="m" guid="x"
        numberOfEventIndicators="{code.get("calc", "").count("z[0] =")}">
        <{face} modelIdentifier="m" {flags}/><DefaultExperiment {experiment}/>
        <ModelVariables>{"".join(variable(at, *row) for at, row in enumerate(rows))}</ModelVariables>
        <ModelStructure>{structure(rows, states, rates, needs)}</ModelStructure></fmiModelDescription>"""
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("modelDescription.xml", xml)
        archive.write(library, "binaries/linux64/m.so")
    return path


def variable(reference, kind, name, start, rest):
    start = start and f'start="{start}"'
    head = f'name="{name}" valueReference="{reference}" {KINDS[kind]}'
    return f"<ScalarVariable {head}><Real {start} {rest}/></ScalarVariable>"


def structure(rows, states, rates, needs):
    index = {row[1]: str(at + 1) for at, row in enumerate(rows)}

    def listed(tag, places, needs=None):
        each = ""
        for at in places:
            known = " ".join(index[name] for name in (needs or {}).get(rows[at][1], "").split())
            each += f'<Unknown index="{at + 1}" ' + ("/>" if needs is None else f'dependencies="{known}"/>')
        return each and f"<{tag}>{each}</{tag}>"

    outputs = [at for at, row in enumerate(rows) if "output" in KINDS[row[0]]]
    computed = [at for at in outputs if at not in states] + rates
    return listed("Outputs", outputs, needs) + listed("Derivatives", rates) + listed("InitialUnknowns", computed)
