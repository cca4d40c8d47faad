"""ONNX in and out."""

PAPER_RULE = "nncalc: 0 if within rounding noise of 0"
"""The doc string of each node that applies the paper rule in an export."""
INPUT_NAMES, OUTPUT_NAMES, NAME = "nncalc.inputs", "nncalc.outputs", "nncalc.name"
"""The keys of an export's metadata. Lists are JSON."""
