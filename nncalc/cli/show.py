import click

from nncalc.cli.common import emit, network_argument
from nncalc.errors import Error, Place
from nncalc.files import extension, replacing
from nncalc.formats import load
from nncalc.structure import Structure, is_large

_FORMATS = {".dot": "dot", ".gv": "dot", ".mmd": "mermaid", ".svg": "picture", ".png": "picture"}


@click.command()
@network_argument
@click.option("--format", type=click.Choice(["text", "dot", "mermaid"]), help="[default: text]")
@click.option(
    "--output", "-o", "path", type=click.Path(), help="Draw to a .svg, .png, .dot or .mmd file."
)
@click.option(
    "--expand/--collapse",
    default=None,
    help="Every neuron, or one box a layer. [default: by the network's size]",
)
def show(net: str, format: str | None, path: str | None, expand: bool | None) -> None:
    """Show a network's structure, as text or as a diagram.

    \b
    Examples:
      nncalc show admission.yaml              neurons, links and the boundary
      nncalc show xor.yaml -o xor.svg         a picture, with the weights
      nncalc show xor.yaml --format mermaid   a diagram for Markdown
    """
    if path is not None:
        format = _format_of(path, format)
    network = load(net)
    structure = Structure(network, is_large(network) if expand is None else not expand)
    if format in (None, "text"):
        from nncalc.views.outline import print_outline

        print_outline(structure)
        return

    from nncalc.views.diagrams import Diagram, as_dot, as_mermaid

    if path is not None and format == "picture":
        from nncalc.views.drawing import draw

        draw(Diagram(structure), path)
        return
    lines = (as_dot if format == "dot" else as_mermaid)(Diagram(structure))
    data = "".join(f"{line}\n" for line in lines).encode()
    if path is None:
        emit(data)
    else:
        with replacing(path) as file:
            file.write(data)


def _format_of(path: str, format: str | None) -> str:
    by_name = _FORMATS.get(extension(path))
    if by_name is None:
        raise Error("a diagram's name must end in .svg, .png, .dot or .mmd", Place(path))
    if format not in (None, by_name):
        raise Error(f"this name does not fit --format {format}; leave one of them out", Place(path))
    return by_name
