"""`python -m openrig` is the `openrig` command."""

from openrig.cli import main

if __name__ == "__main__":
    main()
