"""What each option and kind of input costs, per number printed, as a multiple of plain `fire`."""

import tempfile
from pathlib import Path

from harness import NNCALC, best_times, command, dense_network, report, write_rows

ACTIVATIONS = ["step", "x > 0.3", "gelu", "softplus", "max(x, 0.2 * x)", "sigmoid(4.9 * x)"]


def main(folder, shape, count):
    inputs, outputs = shape[0], shape[-1]
    net = folder / "net.yaml"
    dense_network(shape, path=net)
    rows = write_rows(folder / "rows", count, inputs)
    header = ",".join(["name", *(f"x{i + 1}" for i in range(inputs))]) + "\n"
    table = write_rows(
        folder / "csv", count, inputs, separator=",", header=header, before='"Smith, J.",'
    )
    table.write_bytes(table.read_bytes().replace(b"\n", b"\r\n"))
    commas = folder / "commas"
    commas.write_bytes(rows.read_bytes().translate(bytes.maketrans(b" .", b";,")))
    fields = inputs + outputs

    def compare(title, *arguments, network=net, stdin=rows, printed=outputs, most=3):
        plain, other = best_times(
            command(NNCALC, "fire", net, stdin=rows),
            command(NNCALC, "fire", network, *arguments, stdin=stdin),
            repeats=3,
        )
        report(f"  {title}", other / plain * outputs / printed, f"at most {most}")

    print(f"{'-'.join(map(str, shape))} relu, {count:,} rows")
    for format in ("csv", "json", "table"):
        compare(f"--format {format}", "--format", format)
    for printf in ("%.3f", "%.15f", "%.8e", "%g"):
        compare(f"--printf {printf}", "--printf", printf)
    compare("--all", "--all", printed=sum(shape[1:]))
    if outputs > 1:
        compare("--label (whole run)", "--label")
    compare("--keep", "--keep", printed=fields)
    compare("--keep, CSV", "--keep", stdin=table, printed=fields)
    compare("--keep, CSV to JSON", "--keep", "--format", "json", stdin=table, printed=fields)
    compare("CSV with a header and a quoted column", stdin=table, most=1.5)
    compare("semicolons and decimal commas", stdin=commas)
    compare("padded inputs", stdin=write_rows(folder / "other", count, inputs, "%12.6f"))
    compare("17-digit inputs", stdin=write_rows(folder / "other", count, inputs, "%.17g"))
    compare("large values", stdin=write_rows(folder / "other", count, inputs, "%.0f", 1e8))
    for activation in ACTIVATIONS:
        dense_network(shape, activation, path=folder / "other.yaml")
        compare(f"activation {activation}", network=folder / "other.yaml")


if __name__ == "__main__":
    for job in [((2, 2, 1), 2_000_000), ((8, 32, 32, 4), 1_000_000)]:
        with tempfile.TemporaryDirectory() as scratch:
            main(Path(scratch), *job)
