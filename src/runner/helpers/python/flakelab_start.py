"""Starts unittest or Django under flakelab's control.

    python flakelab_start.py unittest [FILE...] -- [ARGUMENT...]
    python flakelab_start.py django [FILE...] -- (manage.py | django) test [ARGUMENT...]

The files are those to load. Without any, the runner finds its tests as the arguments say.
"""

from __future__ import annotations

import os
import sys
from importlib import import_module

if __name__ == "__main__":
    # `python -m` would have put the working folder first, where this script's folder is.
    sys.path.append(os.path.dirname(__file__))
    runner = import_module(f"flakelab_{sys.argv[1]}")
    sys.path[0] = os.getcwd()
    separator = sys.argv.index("--")
    runner.main(sys.argv[2:separator], sys.argv[separator + 1 :])
