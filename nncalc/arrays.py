"""Short names for the array types."""

from typing import Any, TypeAlias

import numpy as np

Floats: TypeAlias = np.ndarray[Any, np.dtype[np.float64]]
Ints: TypeAlias = np.ndarray[Any, np.dtype[np.signedinteger[Any]]]
Flags: TypeAlias = np.ndarray[Any, np.dtype[np.bool]]
Bytes: TypeAlias = np.ndarray[Any, np.dtype[np.uint8]]
