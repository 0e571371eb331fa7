"""Keeps the case of each failed `assert_legal`, and runs a corpus as tests."""

import re
import shlex
from collections.abc import Generator
from itertools import count
from pathlib import Path
from typing import Any

import pytest

from . import IllegalResult, InputError
from .process import lines_of


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("tgauge").addoption
    add(
        "--tgauge-save",
        metavar="DIR",
        default="tgauge-out/failures",
        help="where the case of a failed assert_legal goes, or '' (default: %(default)s)",
    )
    add("--tgauge-corpus", metavar="DIR", action="append", help="run each case here as a test")
    add("--tgauge-target", metavar="T", action="append", help="the compiler for the corpus")


def saved(failure: IllegalResult, parent: Path, test: str) -> str:
    name = re.sub(r"[^\w.]+", "-", test).strip("-")[-100:]
    for number in count(1):
        try:
            folder = failure.save(parent / (name if number == 1 else f"{name}-{number}"))
            break
        except FileExistsError:
            continue
        except (OSError, InputError) as error:
            return f"the case couldn't be saved: {error}"
    case, module = (shlex.quote(str(folder / file)) for file in ("case.json", "model.py"))
    lines = [
        f"replay  tgauge check {case} --target recorded",
        f"reduce  tgauge reduce {case} --target COMPILER -o small.json",
    ]
    if (folder / "model.py").exists():
        lines.append(f"        tgauge reduce {module} --target inductor -o small.json")
    return "\n".join(lines)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    failure = call.excinfo.value if call.excinfo and report.failed else None
    if isinstance(failure, IllegalResult) and (folder := item.config.getoption("tgauge_save")):
        report.sections.append(("saved by tgauge", saved(failure, Path(folder), item.nodeid)))
    return report


class Corpus(pytest.Collector):
    """One `tgauge corpus run` serves all its tests, so the compiler starts once."""

    def __init__(self, *, folder: Path, target: str, **node: Any) -> None:
        super().__init__(**node)
        self.folder, self.target = folder, target

    def collect(self) -> list[pytest.Item]:
        cases = [Path(line["case"]) for line in lines_of("corpus list", {}, self.folder)]
        names = [str(case.relative_to(self.folder)) for case in cases]
        tests = [CorpusCase.from_parent(self, name=x, case=self.folder / x) for x in names]
        return [*tests, EnoughJudged.from_parent(self, name="enough was judged", case=self.folder)]

    def setup(self) -> None:
        self.lines = self.all_lines()
        self.seen: dict[Path, dict[str, Any]] = {}
        self.doubt = ""
        self.addfinalizer(self.lines.close)

    def all_lines(self) -> Generator[dict[str, Any], None, None]:
        self.doubt = yield from lines_of("corpus run", {"target": self.target}, self.folder)

    def read_up_to(self, case: Path) -> None:
        while case not in self.seen and (line := next(self.lines, None)):
            self.seen[Path(line["case"])] = line


class CorpusCase(pytest.Item):
    parent: Corpus

    def __init__(self, *, case: Path, **node: Any) -> None:
        super().__init__(**node)
        self.case = case

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.case, 0, self.nodeid

    def runtest(self) -> None:
        self.parent.read_up_to(self.case)
        line = self.parent.seen[self.case]
        outcome = ": ".join(filter(None, (line["verdict"], line["message"])))
        if line["standing"] == "not-judged":
            pytest.skip(outcome)
        if line["standing"] == "expected-failure":
            pytest.xfail(line.get("reason") or outcome)
        if line["standing"] != "pass":
            replay = shlex.join(["tgauge", "check", str(self.case), "--target", self.parent.target])
            pytest.fail(f"{line['standing']}, {outcome}\nreplay  {replay}", pytrace=False)


class EnoughJudged(CorpusCase):
    """Otherwise a compiler that refuses every case would get only skips."""

    def runtest(self) -> None:
        self.parent.read_up_to(self.case)
        if self.parent.doubt:
            pytest.fail(self.parent.doubt, pytrace=False)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(session: pytest.Session, items: list[pytest.Item]) -> None:
    folders, targets = (session.config.getoption(f"tgauge_{x}") for x in ("corpus", "target"))
    if bool(folders) != bool(targets):
        raise pytest.UsageError("give both --tgauge-corpus and --tgauge-target")
    for folder in folders or []:
        for target in targets:
            name = f"{folder}[{target}]"
            corpus = Corpus.from_parent(
                session, name=name, nodeid=name, folder=Path(folder), target=target
            )
            try:
                items += corpus.collect()
            except InputError as error:
                raise pytest.UsageError(f"--tgauge-corpus: {error}") from None
