"""The lines of the loss, the backward pass and the update."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np

from nncalc.boundary import switch_of
from nncalc.explain import Backward, Update, typed
from nncalc.views.arithmetic import bracketed, exactly, product
from nncalc.views.working.forward import ForwardLines
from nncalc.views.working.lines import Line, Links, Style

_SQUARES = {"mse": "{}² / {n}", "sse": "{}²", "half-sse": "½×{}²"}
_SLOPES_OF_SQUARES = {"mse": "2×{} / {n}", "sse": "2×{}", "half-sse": "{}"}
_SLOPES = {"sigmoid": "{y}×(1 - {y})", "tanh": "1 - {y}²"}


class BackwardLines:
    def __init__(self, backward: Backward, ahead: ForwardLines, style: Style) -> None:
        self._backward, self._ahead, self._style = backward, ahead, style
        self._network = network = backward.forward.network
        self._names, self._values = ahead.names, ahead.values
        self._by_value = style.written(backward.by_value)
        self._slopes = style.written(backward.slopes)
        self._deltas = style.written(backward.deltas)
        self._targets = dict(zip(backward.outputs.tolist(), backward.targets.tolist(), strict=True))
        self._out_of = Links(network.sources, len(self._names))
        self._has_short_names = max(map(len, self._names)) <= 5
        self._is_entropy = backward.loss.name == "cross-entropy"
        self._nodes = sorted(ahead.nodes, key=lambda n: -network.depths[n - len(network.inputs)])

    def loss_lines(self) -> Iterator[Line]:
        outputs, shares = self._backward.outputs, self._backward.shares
        (total,) = self._style.written(shares.total())
        if self._is_entropy and outputs[0] in self._ahead.softmax_layers:
            counted = np.flatnonzero(self._backward.targets)  # a target of 0 adds nothing
            outputs, shares = outputs[counted], shares.at(counted)
        if len(outputs) <= 1:
            yield Line("", "loss", list(map(self._share, outputs)), total)
            return
        written = self._style.written(shares)
        for i in self._style.largest(shares.values)[0].tolist():
            yield Line(self._names[outputs[i]], "share", [self._share(outputs[i])], written[i])
        (terms,) = self._style.terms(shares, lambda i: bracketed(written[i]))
        yield Line("", "loss", [" + ".join(terms)], total)

    def lines(self) -> Iterator[Line]:
        for layer, group in groupby(self._nodes, self._ahead.softmax_layers.get):
            if layer:
                yield from self._softmax(layer, list(group))
                continue
            for node in group:
                yield from self._delta(node)
                yield from self._gradients(node)

    def update_lines(self, update: Update) -> Iterator[Line]:
        network, rate = self._network, exactly(update.rate)
        signs = np.where([name in network.thresholds for name in network.neurons], -1, 1)
        biases = self._style.written(update.biases.times(typed(signs)))
        for node in self._ahead.nodes:
            name, (links, gradients, more) = self._names[node], self._links_into(node)
            weights = self._style.written(update.weights.at(links))
            for link, gradient, weight in zip(links, gradients, weights, strict=True):
                stage = f"{bracketed(exactly(network.weights[link]))} - {product(rate, gradient)}"
                yield Line(name, self._link_name(link), [stage], weight)
            yield from more
            if not update.freeze_biases:
                bias, is_threshold = self._ahead.bias(node), self._ahead.is_threshold(node)
                word, old, sign = ("threshold", -bias, "+") if is_threshold else ("bias", bias, "-")
                stage = f"{bracketed(exactly(old))} {sign} {product(rate, self._deltas[node])}"
                yield Line(name, word, [stage], biases[node - len(network.inputs)])
        after = update.loss_after
        yield Line("", "new loss", [], self._style.written(after)[0] if after else "undefined")

    def _error(self, node: int) -> str:
        return f"{bracketed(self._values[node])} - {bracketed(exactly(self._targets[node]))}"

    def _squared(self, patterns: dict[str, str], node: int) -> str:
        pattern = patterns[self._backward.loss.name].format("({})", n=len(self._targets))
        return pattern.removesuffix(" / 1").format(self._error(node))

    def _share(self, node: int) -> str:
        if not self._is_entropy:
            return self._squared(_SQUARES, node)
        y, t = self._values[node], exactly(self._targets[node])
        if node not in self._ahead.softmax_layers:
            return f"-{t}×ln({y}) - (1 - {t})×ln(1 - {y})"
        return "-" + product(t, f"ln({y})" if self._ahead.activation(node).name == "softmax" else y)

    def _from_outside(self, node: int) -> Iterator[Line]:
        """How the loss changes with the neuron's value, leaving out cross-entropy's own part."""
        links = self._out_of[node]
        weights, fed = self._network.weights[links], self._network.targets[links]
        spellings = self._style.terms(
            self._backward.products(links),
            lambda i: f"{bracketed(exactly(weights[i]))}×delta({self._names[fed[i]]})",
            lambda i: product(exactly(weights[i]), self._deltas[fed[i]]),
        )
        is_own = node in self._targets and not self._is_entropy
        own = [self._squared(_SLOPES_OF_SQUARES, node)] if is_own else []
        stages = [" + ".join(own + terms) for terms in spellings] if len(links) else own
        if own and not len(links) and self._backward.loss.name == "half-sse":
            stages = [self._error(node)]
        yield Line(self._names[node], "∂loss/∂value", stages, self._by_value[node])

    def _delta(self, node: int) -> Iterator[Line]:
        name, activation = self._names[node], self._ahead.activation(node)
        terms = [self._error(node)] if self._is_entropy and node in self._targets else []
        if not terms or len(self._out_of[node]):
            yield from self._from_outside(node)
            x, y = self._ahead.sums[node], bracketed(self._values[node])
            stages = [f"{activation.name or 'f'}'({x})"]
            if activation.name in _SLOPES:
                stages.append(_SLOPES[activation.name].format(y=y))
            slope = self._slopes[node] if np.isfinite(self._backward.slopes.values[node]) else "∞"
            yield Line(name, "slope", stages, slope)
            if activation.jumps and switch_of(activation):
                yield Line(name, "(a step is flat, so no gradient passes it)", [], "")
            terms.append(product(self._by_value[node], slope))
        yield Line(name, "delta", [" + ".join(terms)], self._deltas[node])

    def _softmax(self, layer: range, nodes: list[int]) -> Iterator[Line]:
        """Each value depends on every sum of the layer, so each delta draws on all of them."""
        is_log = self._ahead.activation(layer.start).name == "log_softmax"
        targets = np.array([self._targets.get(node, 0.0) for node in layer])
        is_entropy = self._is_entropy and any(node in self._targets for node in layer)
        is_pulled = not is_entropy or any(len(self._out_of[node]) for node in layer)
        if is_pulled:
            for node in nodes:
                yield from self._from_outside(node)
            pulls = self._backward.by_value.at(layer)
            if not is_log:
                pulls = pulls.times(self._backward.forward.values.at(layer))
            factors = [self._by_value] if is_log else [self._by_value, self._values]
            (terms,) = self._style.terms(pulls, lambda i: product(*(f[layer[i]] for f in factors)))
            (shared,) = self._style.written(pulls.total())
            yield Line("", "shared", [" + ".join(terms)], shared)
        mass = f"{targets.sum():.12g}"
        for node, target in zip(nodes, targets[np.array(nodes) - layer.start], strict=True):
            share = f"exp({self._values[node]})" if is_log else self._values[node]
            pull, terms = bracketed(self._by_value[node]), []
            if is_entropy:
                scaled = share if mass == "1" else product(share, mass)
                terms.append(f"{scaled} - {exactly(target)}")
            if is_pulled and is_log:
                terms.append(f"{pull} - {product(share, shared)}")
            elif is_pulled:
                terms.append(f"{share}×({pull} - {bracketed(shared)})")
            yield Line(self._names[node], "delta", [" + ".join(terms)], self._deltas[node])
            yield from self._gradients(node)

    def _gradients(self, node: int) -> Iterator[Line]:
        links, gradients, more = self._links_into(node)
        for link, gradient in zip(links, gradients, strict=True):
            stage = product(self._deltas[node], self._values[self._network.sources[link]])
            yield Line(self._names[node], f"∂loss/∂{self._link_name(link)}", [stage], gradient)
        yield from more
        yield Line(self._names[node], "∂loss/∂bias", ["delta"], self._deltas[node])

    def _links_into(self, node: int) -> tuple[list[int], list[str], list[Line]]:
        """The links with the largest gradients, those gradients, and a line for any others."""
        links, gradients = self._ahead.into[node], self._backward.gradients
        shown, rest = self._style.largest(gradients.values[links])
        more = [Line(self._names[node], f"[{len(rest):,} more]", [], "")] if len(rest) else []
        return links[shown].tolist(), self._style.written(gradients.at(links[shown])), more

    def _link_name(self, link: int) -> str:
        """Where names are long, the neuron that heads the lines is left unsaid."""
        source, target = self._network.sources[link], self._network.targets[link]
        ending = f"→{self._names[target]}" if self._has_short_names else ""
        return f"w({self._names[source]}{ending})"
