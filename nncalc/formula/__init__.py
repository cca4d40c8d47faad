"""Activations: the table of functions, and formulas over it."""

from nncalc.formula.activation import Activation, Formula, Softmax
from nncalc.formula.parser import parse_activation

__all__ = ["Activation", "Formula", "Softmax", "parse_activation"]
