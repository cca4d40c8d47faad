"""Starts the command, having tuned the process for one short, busy run."""

import gc
import os
import sys


def main() -> None:
    # nncalc shares blocks of rows among cores itself; BLAS threads would only get in the way.
    for library in ("OPENBLAS_NUM", "MKL_NUM", "VECLIB_MAXIMUM"):
        os.environ.setdefault(f"{library}_THREADS", "1")
    # Imports and large files make many objects and few cycles.
    gc.set_threshold(200_000)
    # Once glibc has freed one large block, it keeps smaller ones rather than map each afresh.
    bytes(24 << 20)
    try:
        from nncalc.cli import run

        status = run(sys.argv[1:])
    except KeyboardInterrupt:
        status = 130
    gc.freeze()  # spares the collector a last walk over everything
    sys.exit(status)


if __name__ == "__main__":
    main()
