"""`train`: checks what it is given, and hands it to a method."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from nncalc.arrays import Floats
from nncalc.engine.losses import choose_loss
from nncalc.errors import Error, RowError, counted, listed, quoted
from nncalc.network import Network, numbers, require_in_order
from nncalc.numerals import spell
from nncalc.training import checks
from nncalc.training.automatic import fit_automatically
from nncalc.training.book import fit_by_gradients
from nncalc.training.classes import Classes, class_indices, require_two_classes
from nncalc.training.history import History, Interrupted, Journal, Watch
from nncalc.training.objective import Model
from nncalc.training.optimizers import Adam, Momentum
from nncalc.training.perceptron import Perceptron, Visit, require_one_layer
from nncalc.training.search import Search
from nncalc.training.settings import DEFAULTS, Settings
from nncalc.training.starts import drawn_weights, filled

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_Job = tuple[Callable[[], Floats], Callable[[Floats], Network]]
"""What finds the parameters, and what makes a network of them."""


def train(
    network: Network,
    x: "ArrayLike",
    y: "ArrayLike",
    *,
    method: str | None = None,
    loss: str | None = None,
    rate: float | None = None,
    epochs: int | None = None,
    batch: int | None = None,
    momentum: float | None = None,
    freeze_biases: bool = False,
    seed: int = 0,
    watch: Watch | None = None,
    trace: Callable[[Visit], None] | None = None,
) -> tuple[Network, History]:
    """The network trained to give `y` for `x`, and the history of the run.

    `x` has a row of inputs for each example. `y` has a row of targets for each, or the name of the
    output that is its class. A lone input or output may be a flat list. The options are those of
    `nncalc train`. `watch` is called after each epoch, and `trace` after each row of a perceptron.
    Ctrl-C raises a `KeyboardInterrupt` whose `network` is the best so far, if there is one yet.
    """
    settings = Settings(method, loss, rate, epochs, batch, momentum, freeze_biases, seed)
    settings.check()
    inputs, targets = _examples(network, x, y)
    journal = Journal(watch)
    with np.errstate(all="ignore"):
        _require_trainable(network, targets, settings)
        if method is None:
            fit, trained = _automatic(network, inputs, targets, settings, journal)
        else:
            fit, trained = _by_the_book(network, inputs, targets, settings, journal, trace)
        try:
            return _finished(trained(fit())), journal.history
        except KeyboardInterrupt:
            if journal.best is None:
                raise
            raise Interrupted(_finished(trained(journal.best)), journal.history) from None


def _automatic(
    network: Network, inputs: Floats, targets: Floats, settings: Settings, journal: Journal
) -> _Job:
    loss = choose_loss(network.plan, settings.loss).name
    random = np.random.default_rng(settings.seed)
    search = Search(network, inputs, targets, loss, settings.freeze_biases, random, journal)
    return partial(fit_automatically, search, targets), search.trained


def _by_the_book(
    network: Network,
    inputs: Floats,
    targets: Floats,
    settings: Settings,
    journal: Journal,
    trace: Callable[[Visit], None] | None,
) -> _Job:
    assert settings.method
    rate, epochs = DEFAULTS[settings.method]
    rate, epochs = settings.rate or rate, settings.epochs or epochs
    weights = drawn_weights(network, np.random.default_rng(settings.seed))
    is_perceptron = settings.method == "perceptron"
    network = filled(network, weights.round(1) if is_perceptron else weights)  # for working by hand
    model = Model(network, choose_loss(network.plan, settings.loss), settings.freeze_biases)

    history = journal.history
    history.method, history.planned, history.remark = settings.method, epochs, f"rate {rate:g}"
    history.loss = "errors" if is_perceptron else model.loss.name
    if is_perceptron:
        fit = partial(Perceptron(model, rate, trace).fit, inputs, targets, epochs, journal)
    else:
        optimizer = Momentum(rate, settings.momentum or 0) if history.method == "gd" else Adam(rate)
        fit = partial(
            fit_by_gradients, model, inputs, targets, optimizer, epochs, settings.batch, journal
        )
    return fit, model.trained


def _finished(network: Network) -> Network:
    if not (np.isfinite(network.weights).all() and np.isfinite(network.biases).all()):
        raise Error("training diverged: a weight is too large for a float64; rescale the data")
    # Adding zero turns -0 into 0. A threshold is saved as minus its bias, so there -0 is wanted.
    is_threshold = [name in network.thresholds for name in network.neurons]
    biases = np.where(is_threshold, -(0.0 - network.biases), network.biases + 0.0)
    return replace(network, weights=network.weights + 0.0, biases=biases, file=None)


def _require_trainable(network: Network, targets: Floats, settings: Settings) -> None:
    if not len(network.weights):
        raise Error("the network has no links to train; add `links` or `layers`", network.place)
    if settings.method == "perceptron":
        require_one_layer(network)
    else:
        checks.require_slopes(network)
    if settings.method in (None, "perceptron"):
        checks.require_reachable(network, targets)
    if choose_loss(network.plan, settings.loss).name == "cross-entropy":
        checks.require_probabilities(network, targets)
    if settings.method is None and len(targets) < 2:
        raise Error("too few rows: 1 is not enough to learn from; add more, or give --method gd")
    if len(targets) > 1:  # a book's worked example is one row, of one class
        _require_two_classes(network, targets)


def _require_two_classes(network: Network, targets: Floats) -> None:
    is_yes_or_no = [each.name for each in network.output_activations] == ["sigmoid"]
    if (classes := class_indices(network, targets)) is not None:
        require_two_classes(network.outputs[i] for i in np.flatnonzero(np.bincount(classes)))
    elif is_yes_or_no and targets[0, 0] in (0, 1):
        require_two_classes(map(spell, {targets.min(), targets.max()}))


def _examples(network: Network, x: "ArrayLike", y: "ArrayLike") -> tuple[Floats, Floats]:
    inputs = _matrix(x, "x", network.inputs)
    labels = y if isinstance(y, np.ndarray) else np.asarray(y, object)
    if len(network.outputs) > 1 and labels.ndim and labels.shape[1:] in ((), (1,)):
        classes = Classes(network)
        try:
            y = classes.targets(classes.indices(list(map(str, labels.flat))))
        except RowError as error:
            raise Error(f"row {error.row + 1} (index {error.row}) of y: {error}") from None
    targets = _matrix(y, "y", network.outputs)
    if len(inputs) != len(targets):
        raise Error(f"x has {counted(len(inputs), 'row')}, but y has {len(targets):,}")
    if not len(inputs):
        raise Error("too few rows: there are none to learn from")
    return inputs, targets


def _matrix(values: "ArrayLike", role: str, names: tuple[str, ...]) -> Floats:
    require_in_order(values, names)
    array = numbers(values)
    if array.ndim == 1 and len(names) == 1:
        array = array[:, np.newaxis]
    if array.shape[1:] != (len(names),):
        raise Error(
            f"{role} needs a row of {counted(len(names), 'value')} ({listed(names)}) for each "
            f"example, but its shape is {array.shape}"
        )
    if not np.isfinite(array).all():
        row, column = np.argwhere(~np.isfinite(array))[0].tolist()
        raise Error(
            f"row {row + 1} (index {row}) of {role}: {quoted(names[column])} is "
            f"{array[row, column]}, not a finite number; fill it in or remove the row"
        )
    return array
