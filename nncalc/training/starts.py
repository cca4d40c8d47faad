"""Random starting weights."""

import numpy as np

from nncalc.arrays import Floats
from nncalc.network import Network


def drawn_weights(network: Network, random: np.random.Generator) -> Floats:
    """A weight for each link, uniform within Glorot and Bengio's ±√(6 / (fan-in + fan-out))."""
    nodes = len(network.names)
    fans = np.bincount(network.targets, minlength=nodes)[network.targets]
    fans += np.bincount(network.sources, minlength=nodes)[network.sources]
    return random.uniform(-1, 1, len(fans)) * np.sqrt(6 / fans)


def filled(network: Network, weights: Floats) -> Network:
    """The network with these weights wherever it has none."""
    missing = np.isnan(network.weights)
    return network.with_parameters(np.where(missing, weights, network.weights), network.biases)
