"""Runs the shards of a Tensorgauge campaign on a Dask cluster. docs/cluster.md is the manual."""

from .campaign import Campaign, ClusterError, Exit, Result
from .driver import run_campaign

__all__ = ["Campaign", "ClusterError", "Exit", "Result", "run_campaign"]
