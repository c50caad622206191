"""`python -m feedmill` is the `feedmill` command."""

from ._command import main

main()
