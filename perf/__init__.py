"""The speed benchmark: `make perf`. docs/findings/speed-and-memory.md has its method and figures."""

import sys
from pathlib import Path

# So that a part which needs few libraries runs in a checkout where tomflow is not installed.
sys.path.append(str(Path(__file__).parents[1] / "packages"))
