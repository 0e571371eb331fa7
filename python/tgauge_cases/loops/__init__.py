"""Traces Python into the loop language of docs/loops.md."""
