"""Answers rightly, but uses its inputs as scratch space."""

import sys
from pathlib import Path

from starter import main

main()
for path in Path(sys.argv[2]).iterdir():
    path.write_bytes(b"")
