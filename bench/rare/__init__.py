"""Planted faults that few models trigger. adapter.py is the target."""
