"""What would make training hopeless, found before it starts."""

from functools import lru_cache

import numpy as np

from nncalc.arrays import Floats
from nncalc.errors import Error, listed, printable, quoted
from nncalc.formula import Activation, Formula
from nncalc.network import Network
from nncalc.numerals import spell

_SPAN = np.geomspace(1e-6, 1e30, 600)
_PROBES = np.concatenate([-_SPAN, np.linspace(-10, 10, 161), _SPAN])[np.newaxis]
_MOST_OUT_OF_REACH = 0.25  # of the targets' variance


@lru_cache(maxsize=64)
@np.errstate(all="ignore")
def _reach(activation: Activation) -> Floats:
    """A sample of the values that it gives, in order. Softmax is taken to give probabilities."""
    if not isinstance(activation, Formula):
        return np.array([0.0, 1.0])
    values = np.empty_like(_PROBES)
    activation.apply(_PROBES, values)
    return np.sort(values[~np.isnan(values)])


@np.errstate(all="ignore")
def is_flat(activation: Activation) -> bool:
    """Whether it is made of steps alone."""
    if not isinstance(activation, Formula) or not activation.jumps:
        return False
    return not np.nan_to_num(activation.slope(_PROBES)).any()


def off_values(network: Network) -> Floats:
    """What each output should give for a class that is not its own: 0, or -1 if it is bipolar."""
    lowest = np.array([_reach(each)[:1].sum() for each in network.output_activations])
    is_bipolar = (lowest == -1) & [each.name != "elu" for each in network.output_activations]
    return np.where(is_bipolar, -1.0, 0.0)


def require_slopes(network: Network) -> None:
    for layer in network.layers:
        activation = network.activations[layer.nodes.start - len(network.inputs)]
        if len(layer.nodes) == 1 and not isinstance(activation, Formula):
            message = f"{activation.name} over one neuron never changes; use sigmoid instead"
            raise Error(message, network.place)
    flat = {activation for activation in set(network.activations) if is_flat(activation)}
    for name, activation in zip(network.neurons, network.activations, strict=True):
        if activation in flat:
            remedy = "use an activation with a slope, such as sigmoid or tanh"
            if network.depths.max() == 1:
                remedy = f"give --method perceptron, or {remedy}"
            raise Error(
                f"no gradient passes through neuron {quoted(name)}, as "
                f"{printable(activation.text)} is flat between its jumps; {remedy}",
                network.place,
            )


def require_probabilities(network: Network, targets: Floats) -> None:
    """Beyond 0 and 1, cross-entropy falls for ever as the weights grow."""
    if (is_outside := (targets < 0) | (targets > 1)).any():
        row, output = np.argwhere(is_outside)[0]
        raise Error(
            f"a target for {quoted(network.outputs[output])} is {spell(targets[row, output])}, but "
            "cross-entropy takes targets from 0 to 1; mend it, or use --loss mse"
        )


def require_reachable(network: Network, targets: Floats) -> None:
    """Refuse targets that an output cannot come near, such as 22 for a sigmoid."""
    for name, activation, wanted in zip(
        network.outputs, network.output_activations, targets.T, strict=True
    ):
        values = _reach(activation)
        if activation.name == "identity" or not len(values):
            continue
        low, high = values[0], values[-1]
        misses, allowed = np.abs(wanted - wanted.clip(low, high)), 0.0
        gives = f"values from {_bound(low)} to {_bound(high)}"
        if is_flat(activation) and len(levels := sorted(set(values.tolist()))) <= 3:
            misses = np.abs(wanted - np.array(levels)[:, np.newaxis]).min(axis=0)
            gives = f"only {listed(map(spell, levels))}"
        elif isinstance(activation, Formula):
            allowed = _MOST_OUT_OF_REACH * wanted.var()
        if np.square(misses).mean() > allowed:
            raise Error(
                f"output {quoted(name)} cannot reach its target {spell(wanted[misses.argmax()])}, "
                f"as {printable(activation.text)} gives {gives}; rescale the targets, or use "
                "another activation, such as identity",
                network.place,
            )


def _bound(value: float) -> str:
    return f"{value:.3g}" if abs(value) < 1e20 else "-∞" if value < 0 else "∞"
