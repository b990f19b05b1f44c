"""How torch's threads wait for each other."""

import os


def share_the_cores() -> None:
    """By default a waiting thread spins, and so keeps the one that it waits for from a core that others use too.

    OpenMP reads this as it loads. A policy that the user has set stays.
    """
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
