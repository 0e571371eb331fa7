"""The command line of `tgauge-cluster`."""

import argparse
import json
import logging
import os
import signal
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import fields

from dask.utils import parse_timedelta
from distributed import Client, LocalCluster

from .campaign import Campaign, ClusterError, Exit, Json, printable
from .driver import log, run_campaign

Reader = Callable[[str], object]


def seconds(text: str) -> float:
    try:
        return float(parse_timedelta(text))
    except (KeyError, ValueError, IndexError):
        raise argparse.ArgumentTypeError(f"can't use {text!r}; write it like 90s or 2h") from None


def make_parser(tgauge: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "tgauge-cluster",
        usage="%(prog)s --target T --out DIR [FLAGS]",
        description="Runs `tgauge fuzz` in shards on a Dask cluster, and merges them as they end.",
        epilog="All other flags go to `tgauge fuzz`, whose exit statuses these are too.",
        allow_abbrev=False,
    )

    def add(name: str, value: str, read: Reader, text: str, default: object = None) -> None:
        parser.add_argument(name, metavar=value, type=read, help=text, default=default)

    parser.add_argument("--out", metavar="DIR", required=True, help="merge here, and resume here")
    add("--scheduler", "ADDRESS", str, "a Dask scheduler (default: a cluster on 127.0.0.1)")
    add("--workers", "N", int, "slices at once, without --scheduler (default: the cores)")
    add("--shards", "N", int, "default: as in DIR, else the cluster's threads")
    add("--seed", "N", int, "default: as in DIR, else drawn")
    add("--runs", "N", int, "stop when the seed's first N cases are done, earlier runs included")
    add("--time", "TIME", seconds, "stop after this long, such as 90s or 2h")
    add("--slice", "TIME", seconds, "how often a shard reports (default: 2m)", Campaign.slice)
    add("--retries", "N", int, "of a shard's lost slices, in a row (default: 3)", Campaign.retries)
    add(
        "--min-decided", "SHARE", float, "exit with 4 below it (default: 0.5)", Campaign.min_decided
    )
    add("--tgauge", "PROGRAM", str, "the program to run (default: the one beside this)", tgauge)
    parser.add_argument(
        "--send", metavar="PATH", action="append", default=[], help="copy this to the workers"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object a line")
    return parser


@contextmanager
def connect(scheduler: str | None, workers: int | None) -> Iterator[Client]:
    if scheduler is not None:
        if workers is not None:
            raise ClusterError("--workers is for a local cluster; drop it, or drop --scheduler")
        try:
            client = Client(scheduler)
        except (OSError, ValueError) as error:
            raise ClusterError(f"--scheduler: {error}; check that one runs there") from None
        with client:
            yield client
        return
    if workers is not None and workers < 1:
        raise ClusterError(f"--workers: {workers} is not above 0")
    # Threads will do, since each only waits for a `tgauge`. Without a host and a protocol, Dask
    # finds its own address by routing to a public one.
    with (
        LocalCluster(
            host="127.0.0.1",
            protocol="tcp",
            dashboard_address=None,
            processes=False,
            n_workers=1,
            threads_per_worker=workers or len(os.sched_getaffinity(0)),
            memory_limit=0,
            silence_logs=logging.ERROR,
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


def catch_interrupts() -> threading.Event:
    """The first signal winds the campaign down. A second Ctrl-C ends the process."""
    stop = threading.Event()

    def on_signal(number: int, frame: object) -> None:
        stop.set()
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, on_signal)
    return stop


def finding_text(finding: Json) -> str:
    return printable(f"{finding['verdict']} on {finding['target']}: {finding['case']}")


def summary_text(summary: Json) -> str:
    verdicts = ", ".join(f"{count} {name}" for name, count in summary["verdicts"].items() if count)
    return (
        f"seed      {summary['seed']}\n"
        f"cases     {summary['cases']}\n"
        f"verdicts  {verdicts}\n"
        f"findings  {len(summary['findings'])}"
    )


def run(options: argparse.Namespace) -> Exit:
    campaign = Campaign(**{field.name: getattr(options, field.name) for field in fields(Campaign)})

    def on_finding(finding: Json) -> None:
        line = {"type": "finding", "schema": 1, **finding}
        print(json.dumps(line) if options.json else finding_text(finding), flush=True)

    with connect(options.scheduler, options.workers) as client:
        result = run_campaign(client, campaign, on_finding, catch_interrupts())
    if result.summary is not None:
        print(json.dumps(result.summary) if options.json else summary_text(result.summary))
    return result.status


def main(tgauge: str) -> Exit:
    options, fuzz_flags = make_parser(tgauge).parse_known_args()
    options.flags = fuzz_flags
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("tgauge-cluster: %(message)s"))
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        return run(options)
    except ClusterError as error:
        log.error("%s", error)
        return error.status
    except OSError as error:
        log.error("%s", error)
        return Exit.BAD_INPUT
    except Exception:  # Python's own status for this is that of a finding.
        log.error("internal error; please report it:\n%s", traceback.format_exc())
        return Exit.TOOL_FAILURE
