"""Optional libraries, imported on use."""

from importlib import import_module

from nncalc.errors import Error


def require(library: str, extra: str, purpose: str) -> None:
    """Make sure that `library` imports, or say how to install it."""
    try:
        import_module(library)
    except ImportError as error:
        raise Error(
            f"{purpose} needs {library}, from the {extra} extra: run "
            f"`pip install 'nncalc[{extra}]'`, or just `pip install {library}`"
        ) from error
