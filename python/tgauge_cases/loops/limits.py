"""The limits of the loop language, as docs/loops.md lists them."""

LINES = 2000
DEPTH = 32
ITERATIONS = 2**28
BOUND = 2**32
FACTOR = 2**16
