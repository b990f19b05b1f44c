"""How to start the programs that are installed with tomflow, whose environment need not be on the PATH."""

import sys

DVC = (sys.executable, "-P", "-m", "dvc")
