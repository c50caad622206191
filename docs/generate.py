"""Writes the reference of the ops and their C++ functions, from the declarations in the source."""

import inspect
import itertools
import pathlib

from feedmill import _core
from feedmill._operand import op

ROOT = pathlib.Path(__file__).parents[1]
NOTICE = "Written by `./dev generate` from the ops' declarations."

METHOD_CLASSES = ("SparseTensorsMap", "Vocabulary")
NAMESPACES = {
    "RaggedTensor": "ragged",
    "RaggedTensorDynamicShape": "dynamic_shape",
    "SparseTensor": "sparse",
}
# Their features are objects, which serialization/example.h and decode_csv.h take.
WRITTEN_BY_HAND = ("io.decode_csv", "io.parse_example", "io.serialize_example")
PARTS_OF_OTHERS = ("io.count_feature_lists", "io.parse_feature_lists")
RENAMED_IN_CPP = {"SparseTensor": "sparse.make", "range": "arange"}


def public_ops() -> list[str]:
    return [name for name in _core.op_names() if name not in PARTS_OF_OTHERS]


def prefix_of(name: str) -> str:
    return name.rpartition(".")[0]


def cpp_name(name: str) -> str:
    prefix, _, last = RENAMED_IN_CPP.get(name, name).rpartition(".")
    return f"{NAMESPACES.get(prefix, prefix)}.{last}"


def reference() -> str:
    lines = [
        "# Ops",
        "",
        f"{NOTICE} [expressions.md](expressions.md) says how ops are called.",
    ]
    for prefix, names in itertools.groupby(sorted(public_ops(), key=prefix_of), prefix_of):
        lines += ["", f"## fm{'.' if prefix else ''}{prefix}", "", "| op | result |", "|---|---|"]
        for name in names:
            native = _core.Op(name)
            lines.append(f"| `{name.rpartition('.')[2]}{native.signature}` | {native.doc} |")
    return "\n".join(lines) + "\n"


def header() -> str:
    options: dict[str, list[str]] = {}
    functions = []
    offered = [name for name in public_ops() if prefix_of(name) not in METHOD_CLASSES]
    offered = [name for name in offered if name not in WRITTEN_BY_HAND]
    ordered = sorted(offered, key=lambda name: cpp_name(name).split("."))
    for namespace, names in itertools.groupby(ordered, lambda name: prefix_of(cpp_name(name))):
        functions += ["", f"namespace {namespace} {{"] if namespace else [""]
        for name in names:
            parameters = inspect.signature(op(name)).parameters.values()
            optional = [p.name for p in parameters if p.default is not p.empty]
            arguments = [str(len(parameters) - len(optional))]
            if optional:
                struct = "".join(field.title().replace("_", "") for field in optional)
                options[struct] = optional
                arguments.append(f"options::{struct}")
            native = _core.Op(name)
            arguments += ["true"] if native.draws else []
            variable = cpp_name(name).rpartition(".")[2]
            functions += [
                f"/// {native.signature}",
                f'inline constexpr Function<{", ".join(arguments)}> {variable}{{"{name}"}};',
            ]
        functions += [f"}}  // namespace {namespace}"] if namespace else []
    structs = [
        f"struct {struct} {{ Argument {', '.join(f'{field} = {{}}' for field in fields)}; }};"
        for struct, fields in sorted(options.items())
    ]
    top = [f"// {NOTICE} docs/ops.md says what each does.", "// clang-format off"]
    top += ["#pragma once", "", '#include "feedmill/ops/function.h"', "", "namespace feedmill {"]
    body = ["", "namespace options {", *structs, "}  // namespace options", *functions]
    return "\n".join([*top, *body, "", "}  // namespace feedmill", ""])


FILES = {ROOT / "docs/ops.md": reference, ROOT / "src/feedmill/functions.h": header}

if __name__ == "__main__":
    for path, content in FILES.items():
        path.write_text(content())
