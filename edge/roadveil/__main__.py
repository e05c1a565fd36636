"""`python -m roadveil`."""

from roadveil.cli import main

main()
