"""`python -m lifelab` is the `lifelab` command."""

from lifelab._cli import main

main()
