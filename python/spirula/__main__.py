"""`python -m spirula` is the `spirula` program."""

from spirula_program import main

main()
