"""`python -m neurogrow`."""

from neurogrow.cli.main import main

main()
