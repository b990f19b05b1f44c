"""How to start the programs that are installed with tomflow, whose environment need not be on the PATH."""

import sys

DVC = (sys.executable, "-P", "-m", "dvc")
SHELL_PREFIX = 'if [ -n "$TOMFLOW_SETUP" ]; then source "$TOMFLOW_SETUP" || exit; fi; set -euo pipefail; '
"""What bash runs before each job. Sites' scripts are not written for `set -u`, so that comes after."""
