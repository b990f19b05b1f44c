"""`python -m tomflow`, for an environment that has the packages on its path but not installed."""

from tomflow.cli import main

if __name__ == "__main__":
    main()
