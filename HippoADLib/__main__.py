"""`python -m HippoADLib` is the `hippoad` command."""

from HippoADLib.cli.main import run

if __name__ == "__main__":
    run()
