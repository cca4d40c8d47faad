import click

from nncalc.cli.common import emit
from nncalc.errors import Error, Place, unknown
from nncalc.files import extension, is_same_file
from nncalc.formats import DTYPES, READABLE, WRITABLE, load, save


@click.command()
@click.argument("source", metavar="IN", type=click.Path())
@click.argument("target", metavar="OUT", type=click.Path())
@click.option(
    "--dtype",
    type=click.Choice(DTYPES),
    help="An export's number type. [default: float64 for C, float32 for ONNX]",
)
def convert(source: str, target: str, dtype: str | None) -> None:
    """Convert a network to YAML, ONNX or C.

    The extensions decide. IN is .yaml, .yml, .onnx, .nnet, .net (FANN) or .json (neat-python).
    OUT is .yaml, .onnx or .c, or - for YAML on stdout. The result is the same function, up to
    rounding; whatever would change it is refused.

    \b
    Examples:
      nncalc convert model.onnx model.yaml    to read and edit
      nncalc convert xor.yaml xor.c           writes xor.h too
      nncalc convert acas.nnet acas.c --dtype float32
      nncalc convert xor.yaml xor.onnx
    """
    if target == "-":
        from nncalc.formats.yaml_writer import yaml_lines

        if dtype == "float32":
            raise click.UsageError("stdout gets YAML; --dtype float32 is for .onnx and .c")
        emit("".join(yaml_lines(load(source))).encode())
    elif is_same_file(source, target):
        raise Error(
            "this would overwrite the network that is read; name another file", Place(target)
        )
    elif extension(target) in (*READABLE, *WRITABLE):
        save(load(source), target, dtype)
    else:
        raise click.UsageError(f"OUT has an {unknown('extension', extension(target), WRITABLE)}")
