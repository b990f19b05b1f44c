"""The `tomflow` command. It is also `python -m tomflow`, for an environment that has the packages only on its path."""

import sys

from tomflow.runtime.handover import hand_over


def main() -> None:
    if (status := hand_over()) is not None:
        sys.exit(status)
    from tomflow import cli

    cli.main()


if __name__ == "__main__":
    main()
