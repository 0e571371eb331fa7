"""Keeps one slice of each shard under way, and merges each as it ends."""

import contextlib
import logging
import math
import queue
import secrets
import shutil
import sys
import threading
import time
import uuid
from collections.abc import Callable
from concurrent.futures import CancelledError
from dataclasses import dataclass
from pathlib import Path

import cloudpickle
from distributed import Client, Event, Future, KilledWorker

from .archive import pack
from .campaign import Campaign, ClusterError, Exit, Json, Result, printable
from .doubts import Evidence
from .folder import OutFolder, Split
from .slices import Outcome, Slice, run_slice

log = logging.getLogger(__package__)

SECONDS_BETWEEN_LOOKS = 0.2
#: A slice that still waits for a worker when the campaign stops may never get one.
SECONDS_TO_WIND_DOWN = 30
#: Slices end by themselves when the time is up, once they have finished a reduction.
SECONDS_OF_OVERTIME = 30


def run_campaign(
    client: Client,
    campaign: Campaign,
    on_finding: Callable[[Json], None] = lambda finding: None,
    stop: threading.Event | None = None,
) -> Result:
    """Runs until the campaign's runs or time are used up, or `stop` is set.

    `on_finding` gets each finding once, when it is in `campaign.out`. Raises `ClusterError` where
    `tgauge` would exit with 2 or 3.
    """
    tgauge = shutil.which(campaign.tgauge)
    if tgauge is None:
        raise ClusterError(f"there is no program {campaign.tgauge!r}; name it with --tgauge")
    # The workers need only Dask and `tgauge`: this package's code travels with each slice.
    cloudpickle.register_pickle_by_value(sys.modules[__package__])
    out = OutFolder(Path(campaign.out), str(Path(tgauge).absolute()))
    with out.locked():
        split = choose_split(client, campaign, out)
        return Driver(client, campaign, out, split, on_finding).run(stop or threading.Event())


def choose_split(client: Client, campaign: Campaign, out: OutFolder) -> Split:
    if stored := out.latest_split(campaign.seed):
        if campaign.shards not in (None, stored.shards):
            raise ClusterError(
                f"--shards: {out.path} has seed {stored.seed} in {stored.shards} shards; "
                "keep that number, or choose another --seed"
            )
        return stored
    shards = campaign.shards or sum(client.nthreads().values())
    if not shards:
        raise ClusterError("the cluster has no worker yet; say how many to expect with --shards")
    return Split(secrets.randbits(32) if campaign.seed is None else campaign.seed, shards)


@dataclass
class Shard:
    index: int
    slice_seconds: float
    losses_in_a_row: int = 0


class Driver:
    def __init__(
        self,
        client: Client,
        campaign: Campaign,
        out: OutFolder,
        split: Split,
        on_finding: Callable[[Json], None],
    ) -> None:
        self.client = client
        self.campaign = campaign
        self.out = out
        self.split = split
        self.on_finding = on_finding
        self.sent = pack(Path.cwd(), campaign.send) if campaign.send else None
        self.stop_event = Event(client=client)
        self.running: dict[Future, Shard] = {}
        self.ended: queue.SimpleQueue[Future] = queue.SimpleQueue()
        self.deadline = time.time() + (campaign.time or math.inf)
        self.stopped_at: float | None = None

        self.summary: Json | None = None
        self.announced: set[str] = set()
        self.known: set[str] = set()
        self.fixed: set[str] = set()
        self.error: ClusterError | None = None
        self.has_news = False
        self.is_full = False
        self.evidence = Evidence()
        self.finished_shards = 0

    def run(self, stop: threading.Event) -> Result:
        log.info("fuzzing with seed %d; shards: %d", self.split.seed, self.split.shards)
        self.merge_saved_shards()
        try:
            for index in range(self.split.shards):
                self.submit(Shard(index, self.campaign.slice))
            while self.running and not self.has_waited_enough():
                if stop.is_set() or time.time() >= self.deadline + SECONDS_OF_OVERTIME:
                    self.wind_down()
                try:
                    future = self.ended.get(timeout=SECONDS_BETWEEN_LOOKS)
                except queue.Empty:
                    continue
                try:
                    self.collect(future, self.running.pop(future))
                except ClusterError as error:  # The other shards' findings still come in.
                    self.error = self.error or error
                    if self.client.status != "running":
                        break
                    self.wind_down()
        finally:
            if self.running and self.client.status == "running":
                self.wind_down()
                self.client.cancel(list(self.running))
        if self.error:
            raise self.error
        return self.result()

    def merge_saved_shards(self) -> None:
        """An earlier driver may have been killed between saving a shard and merging it."""
        saved = [self.out.load(self.split, index) for index in range(self.split.shards)]
        if any(saved):
            self.merge([packed for packed in saved if packed])

    def wind_down(self) -> None:
        if self.stopped_at is None:
            self.stopped_at = time.monotonic()
            self.stop_event.set()

    def has_waited_enough(self) -> bool:
        if self.stopped_at is None or not self.ended.empty():
            return False
        return time.monotonic() > self.stopped_at + SECONDS_TO_WIND_DOWN

    def submit(self, shard: Shard) -> None:
        if self.stopped_at is not None or time.time() >= self.deadline:
            return
        flags = [
            *self.campaign.flags,
            f"--seed={self.split.seed}",
            f"--shard={shard.index}/{self.split.shards}",
            "--min-decided=0",  # That is judged over the whole campaign.
            *([f"--until={self.campaign.runs}"] if self.campaign.runs else []),
        ]
        folder = self.out.load(self.split, shard.index)
        cwd = str(Path.cwd())
        work = Slice(
            self.out.tgauge,
            flags,
            shard.slice_seconds,
            self.deadline,
            folder,
            self.sent,
            cwd,
            self.stop_event.name,
        )
        # Dask turns to cloudpickle only for what pickle can't take, such as a lambda.
        future = self.client.submit(
            lambda: run_slice(work), key=f"tgauge-{uuid.uuid4().hex}-{shard.index}"
        )
        self.running[future] = shard
        future.add_done_callback(self.ended.put)

    def collect(self, future: Future, shard: Shard) -> None:
        try:
            outcome: Outcome | None = future.result()
        except (KilledWorker, CancelledError, OSError) as error:
            return self.retry(shard, f"{type(error).__name__}: {error}")
        finally:
            future.release()
        if outcome is None:
            return
        if outcome["status"] < 0:
            return self.retry(shard, f"tgauge was killed by signal {-outcome['status']}")
        summary, folder = outcome["summary"], outcome["folder"]
        if folder is not None:
            folder = self.out.save(self.split, shard.index, folder)
        if summary is None or folder is None:
            if folder is not None:
                with contextlib.suppress(ClusterError):  # It may be what the shard choked on.
                    self.merge([folder])
            if outcome["status"] == Exit.BAD_INPUT:
                raise ClusterError(f"shard {shard.index}: {outcome['errors']}")
            archive = self.out.archive_of(self.split, shard.index)
            message = f"shard {shard.index}, kept as {archive}: {outcome['errors']}"
            raise ClusterError(message, Exit.TOOL_FAILURE)
        self.go_on(shard, summary, is_news=outcome["status"] == Exit.FINDING)
        merged = self.merge([folder])
        self.announce(merged["findings"], {finding["target"] for finding in summary["findings"]})
        log.info("cases: %d, findings: %d", merged["cases"], len(merged["findings"]))

    def retry(self, shard: Shard, reason: str) -> None:
        if self.client.status != "running":
            raise ClusterError("the scheduler is gone; run again to resume", Exit.TOOL_FAILURE)
        if self.stopped_at is not None:
            return
        shard.losses_in_a_row += 1
        if shard.losses_in_a_row > self.campaign.retries:
            message = f"shard {shard.index} was lost more often than --retries allows: {reason}"
            raise ClusterError(message, Exit.TOOL_FAILURE)
        log.warning("shard %d lost a slice, and runs it again: %s", shard.index, reason)
        self.submit(shard)

    def go_on(self, shard: Shard, summary: Json, is_news: bool) -> None:
        self.known |= {finding["id"] for finding in summary["findings"] if finding["known"]}
        self.fixed |= {fixed["id"] for fixed in summary["fixed"]}
        self.evidence.add_slice(summary)
        self.has_news |= is_news
        self.is_full |= summary["full"]
        if self.is_full or (is_news and "--stop-on-finding" in self.campaign.flags):
            self.wind_down()
        shard.losses_in_a_row = 0
        if summary["cases"] == 0:  # Starting the target took the whole slice.
            shard.slice_seconds *= 2
        runs = self.campaign.runs
        if runs is None or shard.index + summary["total_cases"] * self.split.shards < runs:
            self.submit(shard)
        else:
            self.finished_shards += 1

    def merge(self, packed_folders: list[bytes]) -> Json:
        self.summary = self.out.merge(packed_folders) | {"seed": self.split.seed}
        for finding in self.summary["findings"]:
            finding["known"] = finding["id"] in self.known
        self.summary["fixed"] = [{"id": name} for name in sorted(self.fixed)]
        return self.summary

    def announce(self, findings: list[Json], failing_targets: set[str]) -> None:
        """The folder may also have the findings of other campaigns."""
        for finding in findings:
            stands = finding["target"] in failing_targets and not finding["fixed"]
            if stands and finding["id"] not in self.announced and not finding["known"]:
                self.announced.add(finding["id"])
                self.on_finding(finding)

    def doubts(self) -> list[str]:
        if self.has_news:
            return []
        was_done = self.finished_shards == self.split.shards and not self.evidence.has_cases
        if was_done and self.summary:
            self.evidence.add_earlier_runs(self.summary)
        doubts = self.evidence.doubts(self.campaign.min_decided)
        return [*doubts, "a shard stopped at --max-findings"] if self.is_full else doubts

    def result(self) -> Result:
        doubts = self.doubts()
        for doubt in doubts:
            log.warning("inconclusive: %s", printable(doubt))
        if self.summary:
            self.summary["inconclusive"] = doubts
        if self.has_news:
            return Result(Exit.FINDING, self.summary)
        return Result(Exit.INCONCLUSIVE if doubts else Exit.CLEAN, self.summary)
