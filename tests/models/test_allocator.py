import platform
import subprocess
import sys

import pytest

LAYERS = """
import resource, sys
from tomflow_models.allocator import keep_freed_memory

if sys.argv[1] == "keep":
    keep_freed_memory()
for layer in range(11):
    if layer == 1:
        before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    tensors = [b"x" * 12_000_000 for _ in range(6)]
    del tensors
print(resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before)
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="It sets glibc's allocator.")
def test_a_layer_reuses_the_pages_of_the_one_before():
    usual, kept = (int(subprocess.check_output([sys.executable, "-c", LAYERS, how])) for how in ("usual", "keep"))
    assert 10 * kept < usual
