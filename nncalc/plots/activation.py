"""An activation beside its derivative."""

import numpy as np

from nncalc.arrays import Floats
from nncalc.errors import Error, quoted
from nncalc.formula import Activation, Softmax
from nncalc.formula.functions import ACTIVATIONS
from nncalc.numerals import spell
from nncalc.plots.model import Axis, Plot, Series

_SAMPLES = 1201


@np.errstate(all="ignore")
def activation_plot(activation: Activation, x: Axis) -> Plot:
    """Softmax is drawn for a layer of two neurons, whose other sum is 0."""
    sums = np.stack([x.samples(_SAMPLES), np.zeros(_SAMPLES)])
    sizes = np.full_like(sums, max(-x.low, x.high))
    values = np.broadcast_to(activation.on_paper(sums, sizes)[0], sums.shape)
    pulls = np.stack([np.ones(_SAMPLES), np.zeros(_SAMPLES)])
    slopes = activation.pull(pulls, sums, values, sizes)
    is_defined = np.isfinite(values[0])
    curves = np.array([values[0], slopes[0]])
    curves[~(is_defined & np.isfinite(curves))] = np.nan

    text = " ".join(activation.text.split())
    if not is_defined.any():
        raise Error(
            f"{quoted(text)} has no finite value from {spell(x.low)} to {spell(x.high)}; "
            "give another range, as in x=0:10"
        )
    for curve in curves:
        _cut_poles(curve)
    name = activation.name or "f"
    title = f"{name}(x) = {ACTIVATIONS.get(name, text)}"
    if isinstance(activation, Softmax):
        title += ", with one other sum of 0"
    labels = f"{name}(x)", f"derivative {name}'(x)"
    series = [Series(label, sums[0], curves[kind], kind) for kind, label in enumerate(labels)]
    return Plot(title, x, Axis.around("value", curves), series)


def _cut_poles(curve: Floats) -> None:
    """Leave out a spike that would flatten all the rest, as that of 1 / x would."""
    values = np.sort(curve[~np.isnan(curve)])
    if tail := len(values) // 25:
        low, high = values[tail], values[-tail]
        reach = high - low + max(-low, high, 1.0)
        if values[0] < low - 5 * reach or values[-1] > high + 5 * reach:
            curve[(curve < low - reach / 2) | (curve > high + reach / 2)] = np.nan
