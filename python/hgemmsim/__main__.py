"""`python -m hgemmsim` is the `hgemmsim` command."""

from hgemmsim_command import main

if __name__ == "__main__":
    main()
