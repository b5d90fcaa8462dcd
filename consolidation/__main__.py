"""`python -m consolidation` is the `dream` command."""

from consolidation.cli import main

if __name__ == "__main__":
    main()
