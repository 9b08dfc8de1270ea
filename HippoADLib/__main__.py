"""`python -m HippoADLib` is the `hippoad` command."""

import sys

from HippoADLib.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
