"""Every reader builds through here, so a network is valid whatever file it came from."""

from nncalc.builder.assembly import UNTRAINED, Builder
from nncalc.builder.names import Located

__all__ = ["UNTRAINED", "Builder", "Located"]
