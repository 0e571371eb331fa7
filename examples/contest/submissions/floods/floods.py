"""Prints 64 MiB."""

for _ in range(1 << 16):
    print("x" * 1023)
