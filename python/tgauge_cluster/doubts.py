"""Why a campaign that found nothing could have missed a bug. The rules are corpus/doubts.cpp's."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from .campaign import Json

BASELINE_ANSWERS_ONE_IN = 10


@dataclass
class Tally:
    """The sum of one target's entries in several summaries."""

    cases: int = 0
    passed: int = 0
    compared: float = 0
    baseline_asked: int = 0
    baseline_answered: int = 0
    baseline_failure: str = ""
    gone: set[str] = field(default_factory=set)
    versions: set[tuple[str, str]] = field(default_factory=set)

    def add(self, entry: Json) -> None:
        self.cases += entry["cases"]
        self.passed += entry["verdicts"].get("pass", 0)
        self.compared += entry["compared"] * entry["cases"]
        self.baseline_asked += entry["baseline"]["asked"]
        self.baseline_answered += entry["baseline"]["answered"]
        self.baseline_failure = entry["baseline"]["failure"] or self.baseline_failure
        self.gone.update(entry["gone"])
        self.versions.add((entry["version"], entry["contract"]))

    def doubts(self, min_decided: float) -> Iterator[str]:
        if not self.cases:
            yield "no case ran"
        elif not self.passed:
            yield f"no case passed, of {self.cases} that ran"
        elif self.compared < min_decided * self.cases:
            yield f"only {int(100 * self.compared / self.cases)}% of the work was judged"
        if self.baseline_answered * BASELINE_ANSWERS_ONE_IN < self.baseline_asked:
            yield (
                f"the baseline answered {self.baseline_answered} of the {self.baseline_asked} "
                f"cases that needed it ({self.baseline_failure})"
            )
        if self.gone:
            yield (
                f"the target has lost or lacks {', '.join(sorted(self.gone))}; "
                "if that is intended, narrow --ops or --dtypes"
            )


class Evidence:
    """What the slices of one run have judged. Earlier runs say nothing of today's compiler."""

    def __init__(self) -> None:
        self.tallies: dict[str, Tally] = defaultdict(Tally)

    def add_slice(self, summary: Json) -> None:
        for entry in summary["targets"]:
            self.tallies[entry["target"]].add(entry)

    def add_earlier_runs(self, merged: Json) -> None:
        """For a run with nothing left to do. Only the same versions of its targets count."""
        for entry in merged["targets"]:
            tally = self.tallies.get(entry["target"])
            if tally and (entry["version"], entry["contract"]) in tally.versions:
                tally.add(entry)

    @property
    def has_cases(self) -> bool:
        return any(tally.cases for tally in self.tallies.values())

    def doubts(self, min_decided: float) -> list[str]:
        if not self.tallies:
            return ["no slice came back"]
        return [
            f"on {target}, {doubt}" if len(self.tallies) > 1 else doubt
            for target, tally in self.tallies.items()
            for doubt in tally.doubts(min_decided)
        ]
