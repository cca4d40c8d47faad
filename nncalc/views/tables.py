"""Tables for the terminal. Names are shown as typed, and no digit is ever cut off."""

from collections.abc import Iterator, Sequence

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from nncalc.arrays import Floats
from nncalc.engine import paper
from nncalc.errors import printable
from nncalc.results import Selection
from nncalc.rows.printf import NumberFormat
from nncalc.views.arithmetic import padded

_ROWS_PER_FOLD = 20


def console() -> Console:
    """Standard output, with nothing in users' text taken for markup."""
    return Console(markup=False, emoji=False, highlight=False)


def print_table(table: Table) -> None:
    """Print a table, wider than the terminal if its `no_wrap` columns need that."""
    screen = console()
    needed = 1 + sum(
        3 + max(cell_len(str(cell)) for cell in (column.header, *column.cells))
        if column.no_wrap
        else 3 + 6
        for column in table.columns
    )
    screen.width = max(screen.width, needed)
    with screen.capture() as capture:
        screen.print(table)
    print(capture.get(), end="")  # rich itself would turn a closed pipe into status 1


def print_vector(selection: Selection, vector: Floats, numbers: NumberFormat, only: bool) -> None:
    """Every neuron's sum, activation and value for one vector, or `only` the selected ones."""
    network = selection.network
    trace, sizes = paper.on_paper(network.plan, vector.reshape(1, -1))
    assert trace.sizes is not None
    sums, values = paper.shown(trace.sums, trace.sizes, numbers.decimals), trace.values
    if numbers.decimals is not None:
        values = paper.settled(values, sizes, numbers.decimals)

    table = Table(box=box.ROUNDED)
    table.add_column("neuron", overflow="fold")
    table.add_column("sum", justify="right", no_wrap=True)
    table.add_column("activation", overflow="fold")
    table.add_column("value", justify="right", no_wrap=True)
    outputs = set(network.outputs)
    for name in selection.neurons if only else (*network.inputs, *network.firing_order):
        node = network.node[name]
        row, neuron = network.plan.row_of[node], node - len(network.inputs)
        table.add_row(
            Text(printable(name)),
            Text("" if neuron < 0 else numbers.text(sums[row, 0])),
            Text("input" if neuron < 0 else printable(network.activations[neuron].text)),
            Text(numbers.text(values[row, 0])),
            style="dim" if neuron < 0 else "bold" if name in outputs else None,
        )
    print_table(table)
    if selection.labels:
        (winner,) = network.engine.winners(vector.reshape(1, -1))
        print(f"label: {printable(selection.labels[winner])}")


class RowTable:
    """A table that is drawn as its rows arrive. If it is too wide, it folds into several."""

    def __init__(self, names: Sequence[str], is_text: Sequence[bool]) -> None:
        self._console = console()
        self._names = [printable(name) for name in names]
        self._is_text = is_text
        self._widths = [cell_len(name) for name in self._names]
        self._open: list[int] = []
        self._count = 0

    def add(self, columns: Sequence[list[str]]) -> str:
        """The text for more rows, given as columns."""
        columns = [
            list(map(printable, cells)) if is_text and not "".join(cells).isprintable() else cells
            for cells, is_text in zip(columns, self._is_text, strict=True)
        ]
        for index, cells in enumerate(columns):
            measure = len if "".join(cells).isascii() else cell_len
            # Numbers get room for a sign, so that a later minus does not start a new table.
            room = not self._is_text[index] and not self._count and "-" not in "".join(cells)
            self._widths[index] = max(self._widths[index], max(map(measure, cells)) + room)
        fits = sum(self._widths) + 3 * len(columns) + 1 <= self._console.width
        if fits or len(columns) == 1:
            text = "".join(self._rows(self._names, self._widths, self._is_text, columns))
        else:
            text = "".join(self._folded(columns))
        self._count += len(columns[0])
        return text

    def close(self) -> str:
        text = f"{box.ROUNDED.get_bottom(w + 2 for w in self._open)}\n" if self._open else ""
        self._open = []
        return text

    def _folded(self, columns: Sequence[list[str]]) -> Iterator[str]:
        total = len(columns[0])
        number_width = max(len("row"), len(str(self._count + total)))
        groups, used = [[0]], number_width + self._widths[0] + 7
        for index, width in enumerate(self._widths[1:], 1):
            if (used := used + width + 3) > self._console.width:
                groups.append([])
                used = number_width + width + 7
            groups[-1].append(index)
        for start in range(0, total, _ROWS_PER_FOLD):
            stop = min(start + _ROWS_PER_FOLD, total)
            numbers = [str(self._count + row + 1) for row in range(start, stop)]
            for group in groups:
                yield self.close()
                yield from self._rows(
                    ["row", *(self._names[i] for i in group)],
                    [number_width, *(self._widths[i] for i in group)],
                    [False, *(self._is_text[i] for i in group)],
                    [numbers, *(columns[i][start:stop] for i in group)],
                )

    def _rows(
        self,
        names: Sequence[str],
        widths: list[int],
        is_text: Sequence[bool],
        columns: Sequence[list[str]],
    ) -> Iterator[str]:
        if widths != self._open:
            yield self.close()
            yield self._heading(names, widths, is_text)
            self._open = list(widths)
        slots = [f"%{'-' * left}{width}s" for width, left in zip(widths, is_text, strict=True)]
        columns = list(columns)
        for index, cells in enumerate(columns):
            if not "".join(cells).isascii():  # a character may be two cells wide
                slots[index] = "%s"
                columns[index] = [padded(cell, widths[index], is_text[index]) for cell in cells]
        in_rows = [""] * sum(map(len, columns))
        for index, cells in enumerate(columns):
            in_rows[index :: len(columns)] = cells
        yield f"│ {' │ '.join(slots)} │\n" * len(columns[0]) % tuple(in_rows)

    def _heading(self, names: Sequence[str], widths: list[int], is_text: Sequence[bool]) -> str:
        cells = map(padded, names, widths, is_text)
        if self._console.color_system:
            cells = map(self._console.get_style("bold").render, cells)
        spans = [width + 2 for width in widths]
        rule = box.ROUNDED.get_row(spans, "head")
        return f"{box.ROUNDED.get_top(spans)}\n│ {' │ '.join(cells)} │\n{rule}\n"
