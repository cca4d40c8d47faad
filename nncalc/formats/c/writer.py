"""C out: one function that keeps every value in one array, and a header beside it."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

import numpy as np

from nncalc.arrays import Floats, Ints
from nncalc.errors import Error, Place, listed
from nncalc.files import open_to_read, replacing
from nncalc.formats.c import templates
from nncalc.formats.c.syntax import commented, identifier, literal, literals, table, wrapped
from nncalc.formats.exporting import SIZE, SUM, Export, Program, Stage, Value
from nncalc.formula import Activation, Formula, Softmax
from nncalc.network import Network

# The fewest weights that make a loop, in a layer and in loose neurons that share their sources.
_SMALLEST_LAYER, _SMALLEST_BLOCK = 17, 128
_MOST_SPELLED_OUT = 500  # more loose neurons and links than this go in tables, to compile quickly
_TYPES = {
    "float64": {"real": "double", "f": "", "parse": "strtod", "digits": "17"},
    "float32": {"real": "float", "f": "f", "parse": "strtof", "digits": "9"},
}


def write_c(network: Network, path: str, dtype: str) -> None:
    header_path, name = _header_and_name(path)
    source = _Source(Export(network, dtype), name)
    with replacing(path) as file:
        file.write(source.text().encode())
        file.flush()  # if the disk is full, that shows before the header is replaced
        with replacing(header_path) as header:
            header.write(source.header().encode())


def require_free(path: str) -> None:
    """Refuse a name that C cannot use, or whose header is someone else's."""
    header_path, name = _header_and_name(path)
    if not name.isprintable() or re.search(r'["\\]|\?\?', name):
        raise Error("C cannot #include a file with this name; choose a plainer one", Place(path))
    # The header is not named on the command line, so nobody has agreed to lose one.
    if os.path.isfile(header_path):
        with open_to_read(header_path) as file:
            start = file.read(100)
        if start and templates.MARK.encode() not in start:
            message = "nncalc did not write this header and will not replace it"
            raise Error(f"{message}; move it, or choose another name", Place(header_path))


def _header_and_name(path: str) -> tuple[str, str]:
    stem = os.path.splitext(path)[0]
    return f"{stem}.h", os.path.basename(stem)


class _Source:
    def __init__(self, export: Export, name: str) -> None:
        self._export = export
        network = export.network
        self._fields = _TYPES[export.dtype] | {
            "header": f"{name}.h",
            "name": identifier(name),
            "NAME": identifier(name).upper(),
            "input_count": str(len(network.inputs)),
            "output_count": str(len(network.outputs)),
        }
        self._functions: dict[str, str] = {}
        self._activations: dict[Activation, str] = {}
        self._cases: dict[str, int] = {}
        self._tables: list[str] = []
        self._arrays = {"value": len(export.names)}

        loose = [stage for stage in export.stages if not _is_loop(stage)]
        is_short = sum(len(s.bias) + s.is_link.sum() for s in loose) <= _MOST_SPELLED_OUT
        self._blocks = [_copy("value", "in", np.arange(len(network.inputs)))]
        for is_loop, stages in groupby(export.stages, _is_loop):
            if is_loop:
                self._blocks += [list(self._layer(stage)) for stage in stages]
            elif is_short:
                self._blocks.append([line for stage in stages for line in self._spelled(stage)])
            else:
                self._blocks.append(self._followed(list(stages)))
        self._blocks.append(self._gather("out", export.outputs))

    def header(self) -> str:
        network = self._export.network
        about = [
            wrapped(commented(text), " * ") for text in (network.name, network.description) if text
        ]
        stack = sum(self._arrays.values()) * np.dtype(self._export.dtype).itemsize
        return templates.HEADER.substitute(
            self._fields,
            about="".join(f"\n *\n * {text}" for text in about),
            inputs=wrapped(commented(listed(network.inputs, 1000)), "    * "),
            outputs=wrapped(commented(listed(network.outputs, 1000)), "    * "),
            stack=f"{stack:,}",
        )

    def text(self) -> str:
        parts = [templates.TOP.substitute(self._fields), *self._functions.values()]
        if self._cases:
            cases = (f"        case {n}: *out = {call}; break;" for call, n in self._cases.items())
            parts.append(templates.FOLLOW.substitute(self._fields, cases="\n".join(cases)))
        arrays = ", ".join(f"{name}[{size}]" for name, size in self._arrays.items())
        name, real = self._fields["name"], self._fields["real"]
        signature = f"void {name}_fire(const {real} *in, {real} *out)"
        body = [f"real {arrays};", *(line for block in self._blocks for line in ("", *block))]
        parts += [*self._tables, _function(signature, body)]
        return "\n".join(parts) + templates.MAIN.substitute(self._fields)

    def _layer(self, stage: Stage) -> Iterator[str]:
        """Loops over constant arrays."""
        first, count, activation = stage.positions.start, len(stage.bias), stage.activation
        names = self._export.names[first : first + count]
        name = (stage.layer and stage.layer.name) or listed(names, 4)
        yield f"/* {commented(name)}: {commented(activation.text)} */"
        call = self._activation(activation)
        yield from (
            self._sums(stage, "{size}" in call) if stage.weights.size else self._spelled(stage)
        )
        if isinstance(activation, Softmax):
            yield f"{self._helper(activation.name)}({count}, value + {first});"
        elif call != "{sum}":
            value = f"value[{first} + i]"
            # A loop over a multiple of 4 is vectorised, and so has no branches to mispredict.
            for start, stop in pairwise(sorted({0, count & ~3, count})):
                yield f"for (int i = {start}; i < {stop}; i++)"
                yield f"    {value} = {call.format(sum=value, size='size[i]')};"

    def _sums(self, stage: Stage, with_sizes: bool) -> Iterator[str]:
        first, (count, width) = stage.positions.start, stage.weights.shape
        values = f"value + {stage.sources[0]}"
        if not _is_run(stage.sources):
            yield from self._gather(values := self._array("source", width), stage.sources)
        remarks = (f"from {self._export.names[position]}" for position in stage.sources)
        rows = zip(map(self._literals, stage.weights.T), remarks, strict=True)
        self._tables += [
            table(f"real weights_{first}[{width} * {count}]", rows),
            table(f"real bias_{first}[{count}]", [(self._literals(stage.bias), "")]),
        ]
        arguments = f"{width}, {count}, weights_{first}, bias_{first}, {values}, value + {first}"
        if with_sizes:
            yield f"{self._helper('weigh_and_measure')}({arguments}, {self._array('size', count)});"
        else:
            yield f"{self._helper('weigh')}({arguments});"

    def _spelled(self, stage: Stage) -> Iterator[str]:
        """A line for each neuron, as on paper."""
        call = self._activation(stage.activation)
        for position, bias, links in self._neurons(stage):
            terms = [f"{weight} * value[{source}]" for source, weight in links]
            sizes = [f"fabs{self._fields['f']}({term})" for term in terms]
            if not terms or float(bias.rstrip("f")):
                terms, sizes = [*terms, bias], [*sizes, bias.lstrip("-")]
            total = _added(terms)
            yield f"/* {commented(self._export.names[position])} */"
            size = f"\n        {_added(sizes)}"
            yield f"value[{position}] = {call.format(sum=total, size=size)};".replace(" \n", "\n")

    def _followed(self, stages: Sequence[Stage]) -> list[str]:
        """A walk through tables of neurons and links."""
        first, names = stages[0].positions.start, self._export.names
        neurons, rows = [], []
        for stage in stages:
            call = self._activation(stage.activation).format(sum="sum", size="size")
            case = self._cases.setdefault(call, len(self._cases))
            for position, bias, links in self._neurons(stage):
                neurons.append(([f"{{{len(links)}, {case}, {bias}}}"], names[position]))
                if links:
                    rows.append(([f"{{{s}, {w}}}" for s, w in links], f"to {names[position]}"))
        self._tables += [
            table(f"struct neuron neurons_{first}[]", neurons),
            table(f"struct link links_{first}[]", rows or [(["{0, 0}"], "")]),
        ]
        return [f"follow({len(neurons)}, neurons_{first}, links_{first}, value, value + {first});"]

    def _neurons(self, stage: Stage) -> Iterator[tuple[int, str, list[tuple[int, str]]]]:
        """Each neuron's position, bias, and links as a source and a weight."""
        for position, bias, weights, is_link in zip(
            stage.positions, self._literals(stage.bias), stage.weights, stage.is_link, strict=True
        ):
            sources = stage.sources[is_link].tolist()
            yield position, bias, list(zip(sources, self._literals(weights[is_link]), strict=True))

    def _gather(self, target: str, positions: Ints) -> list[str]:
        if _is_run(positions) or len(positions) <= 8:
            return _copy(target, "value", positions)
        name = f"picks_{len(self._tables)}"
        self._tables.append(table(f"int {name}[]", [(list(map(str, positions.tolist())), "")]))
        return [
            f"for (int i = 0; i < {len(positions)}; i++)",
            f"    {target}[i] = value[{name}[i]];",
        ]

    def _activation(self, formula: Activation) -> str:
        """How to call it, with `{sum}` and perhaps `{size}`. Its function is written once."""
        if isinstance(formula, Formula) and formula.terms and formula not in self._activations:
            name = f"{formula.name}_of" if formula.name else f"formula_{len(self._activations) + 1}"
            program = Program(formula, self._export.dtype)
            has_size = SIZE in program.needed
            remark = commented(formula.text)
            if has_size:
                remark += ". Noise, judged by the size of the sum's terms, decides no jump"
            signature = f"static inline real {name}(real x{', real size' * has_size})"
            self._functions[name] = f"/* {remark}. */\n{_function(signature, self._lines(program))}"
            self._activations[formula] = f"{name}({{sum}}{', {size}' * has_size})"
        return self._activations.get(formula, "{sum}")

    def _lines(self, program: Program) -> list[str]:
        names = {SUM: "x", SIZE: "size"}

        def operand(value: Value) -> str:
            text = names[value] if isinstance(value, int) else literal(value, self._export.dtype)
            return f"({text})" if text.startswith("-") else text

        lines = [] if SUM in program.needed else ["(void)x;"]
        for count, (number, function, arguments) in enumerate(program.calls, 1):
            code = function.c.format(*map(operand, arguments), f=self._fields["f"])
            code = f"(real)({code})" if function.steepest == 0 else code
            names[number] = code if number == program.result else f"t{count}"
            if number != program.result:
                lines.append(f"const real t{count} = {code};")
        result = program.result
        return [*lines, f"return {names[result] if isinstance(result, int) else operand(result)};"]

    def _helper(self, name: str) -> str:
        self._functions[name] = templates.HELPERS[name].substitute(self._fields)
        return name

    def _array(self, name: str, size: int) -> str:
        self._arrays[name] = max(size, self._arrays.get(name, 0))
        return name

    def _literals(self, values: Floats) -> list[str]:
        return literals(values, self._export.dtype)


def _is_loop(stage: Stage) -> bool:
    least = _SMALLEST_LAYER if stage.layer else _SMALLEST_BLOCK
    is_dense = stage.weights.size >= least and bool(stage.is_link.all())
    return is_dense or isinstance(stage.activation, Softmax)


def _is_run(positions: Ints) -> bool:
    return bool((np.diff(positions) == 1).all())


def _copy(target: str, source: str, positions: Ints) -> list[str]:
    if len(positions) > 4 and _is_run(positions):
        index = f"{positions[0]} + i" if positions[0] else "i"
        return [
            f"for (int i = 0; i < {len(positions)}; i++)",
            f"    {target}[i] = {source}[{index}];",
        ]
    lines = [f"{target}[{i}] = {source}[{position}];" for i, position in enumerate(positions)]
    return lines or [f"(void){source};"]


def _added(terms: list[str]) -> str:
    lines = (" + ".join(terms[start : start + 3]) for start in range(0, len(terms), 3))
    return "\n        + ".join(lines).replace("+ -", "- ")


def _function(signature: str, lines: list[str]) -> str:
    body = "".join(f"    {line}\n" if line else "\n" for line in lines)
    return f"{signature}\n{{\n{body}}}\n"
