from importlib.resources import files

import click

from nncalc.cli.common import emit


@click.command()
def schema() -> None:
    """Print the JSON Schema of the network file.

    \b
    Example, for editors that use the YAML language server:
      nncalc schema > nncalc.schema.json
    and at the top of a network file:
      # yaml-language-server: $schema=nncalc.schema.json
    """
    emit(files("nncalc.formats").joinpath("network.schema.json").read_bytes())
