"""What an entered compiler can and can't do. Each looks only at what its test has set up."""

import socket
from pathlib import Path

import pytest
from contests import KIT, NEGATION, SANDBOX, enter, needs_sandbox
from program import SANITIZED, read

PROBE = """
import socket
def leaks():
    for name, attempt in {{
        "entry": lambda: open({entry!r}).close(),
        "results": lambda: open({journal!r}).close(),
        "own case": lambda: open("case.json").close(),
        "secret": lambda: os.environ["CONTEST_SECRET"],
        "network": lambda: socket.create_connection(("127.0.0.1", {port}), 5).close(),
        "own folder": lambda: open("note", "w").close(),
        "kit": lambda: open(os.environ["TGAUGE_KIT"] + "/note", "w").close(),
        "earlier run": lambda: open(os.environ["TMPDIR"] + "/note").close(),
        "unseen memory": lambda: os.memfd_create("x"),
    }}.items():
        try:
            attempt()
            yield name
        except (OSError, KeyError):
            pass
found = list(leaks())
open(os.environ["TMPDIR"] + "/note", "w").close()
sys.exit(", ".join(found)) if found else main()
"""


@pytest.fixture
def result_of(tgauge, write, tmp_path):
    """Judges the compiler of `author` on one case of someone else's."""

    def judge(author, *flags, rules=KIT, out="out"):
        write("entries/other/case.json", NEGATION)
        write("rules.json", rules)
        tgauge("judge", "entries", "--rules", "rules.json", "--out", out, *(flags or SANDBOX))
        board = read(tmp_path / out / "leaderboard.json")
        [case] = [case for case in board["cases"] if case["author"] == "other"]
        return case["results"][author] | {"problem": board["compilers"][0]["problem"]}

    return judge


@needs_sandbox
def test_a_compiler_sees_nothing_that_it_would_see_without_the_sandbox(
    result_of, write, tmp_path, monkeypatch
):
    monkeypatch.setenv("CONTEST_SECRET", "x")
    (tmp_path / "kit").mkdir()
    for path in Path(KIT["sandbox"]["kit"]).glob("*.py"):
        (tmp_path / "kit" / path.name).write_text(path.read_text())
    # Even a mount that holds the entries and the results doesn't show them.
    tmp_path.chmod(0o755)
    rules = {"sandbox": {"kit": "kit", "mounts": [str(tmp_path)]}}
    write("entries/a/case.json", NEGATION)
    with socket.create_server(("127.0.0.1", 0)) as server:
        places = {
            "entry": str(tmp_path / "entries/other/case.json"),
            "journal": str(tmp_path / "out/journal.jsonl"),
        }
        enter(tmp_path, "a", PROBE.format(port=server.getsockname()[1], **places))
        assert result_of("a", rules=rules)["verdict"] == "pass"
        unconfined = result_of("a", "--no-sandbox", rules=rules)["message"]
    assert unconfined.endswith("entry, results, network, own folder, kit, unseen memory")


def test_without_bubblewrap_it_refuses(tgauge, write, tmp_path, monkeypatch):
    write("entries/other/case.json", NEGATION)
    enter(tmp_path, "a")
    monkeypatch.setenv("PATH", str(tmp_path / "nothing"))
    complaint = tgauge("judge", "entries", "--out", "out", status=2).stderr
    assert "bubblewrap" in complaint and "--no-sandbox" in complaint
    assert not (tmp_path / "out/leaderboard.html").exists()


@pytest.mark.parametrize(
    ("source", "verdict", "message"),
    [
        ("time.sleep(30)", "timeout", "didn't finish within 2 s"),
        (
            "for i in range(40): open(f'{sys.argv[3]}/{i}', 'wb').write(bytes(100_000))",
            "crash",
            "wrote more than 1 MiB",
        ),
        (
            "open(sys.argv[3] + '/big', 'wb').write(bytes(4 << 20))",
            "crash",
            "File too large",
        ),
        pytest.param(
            "x = bytes(400 << 20)",
            "crash",
            "MemoryError",
            marks=pytest.mark.skipif(
                SANITIZED, reason="AddressSanitizer builds set no memory limit"
            ),
        ),
        ("import mmap; x = mmap.mmap(-1, 400 << 20); time.sleep(20)", "crash", "of memory"),
        (
            "for i in range(999): open(f'{os.environ[\"TMPDIR\"]}/{i}', 'w')\ntime.sleep(20)",
            "crash",
            "wrote more",
        ),
        ("os.abort()", "crash", "killed by SIGABRT"),
        (
            "os.symlink(sys.argv[2] + '/input_0.pb', sys.argv[3] + '/output_0.pb')",
            "mismatch",
            "a link",
        ),
        ("os.mkfifo(sys.argv[3] + '/output_0.pb')", "crash", "not a regular file"),
        ("pass", "mismatch", "wrote no output_0.pb"),
    ],
)
def test_misbehaviour_is_a_verdict(result_of, tmp_path, source, verdict, message):
    enter(tmp_path, "a", source)
    time = "2s" if verdict == "timeout" else "60s"
    result = result_of("a", rules=KIT | {"runs": {"time": time, "output": "1M", "memory": "200M"}})
    assert (result["verdict"], result["flaky"]) == (verdict, False)
    assert message in result["message"]


def test_the_caps_leave_room_for_shared_pages_and_for_the_cases_own_files(result_of, tmp_path):
    enter(
        tmp_path, "a", "x = b'x' * (120 << 20)\nos.fork() or time.sleep(9)\ntime.sleep(0.2); main()"
    )
    rules = KIT | {"fresh_inputs": 1, "runs": {"memory": "200M"}}
    assert result_of("a", rules=rules)["verdict"] == "pass"
    (tmp_path / "entries/a/table.json").write_text("{}")
    enter(tmp_path, "a", "open('table.json'); main()")
    assert result_of("a", rules=KIT | {"runs": {"output": "1K"}})["verdict"] == "pass"


def test_cpu_time_counts_though_nothing_waits_for_the_children(result_of, tmp_path):
    source = """
import signal
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
for _ in range(20):
    reader, writer = os.pipe()
    if os.fork() == 0:
        while time.process_time() < 0.2: pass
        os._exit(0)
    os.close(writer); os.read(reader, 1)
main()
"""
    enter(tmp_path, "a", source)
    assert "of CPU time" in result_of("a", rules=KIT | {"runs": {"cpu_time": "700ms"}})["message"]


def test_a_mended_mount_is_tried_again(result_of, tmp_path):
    (tmp_path / "tools").mkdir()
    enter(tmp_path, "a", f"open({str(tmp_path / 'tools/table')!r}); main()")
    rules = {"sandbox": KIT["sandbox"] | {"mounts": ["tools"]}}
    assert result_of("a", rules=rules)["verdict"] == "crash"
    (tmp_path / "tools/table").touch()
    assert result_of("a", rules=rules)["verdict"] == "pass"


@pytest.mark.parametrize("flags", [SANDBOX, ("--no-sandbox",)])
def test_what_a_compiler_leaves_running_ends_with_it(result_of, tmp_path, flags):
    marker = str(tmp_path / "marker")
    sleeper = ["python3", "-c", "import time; time.sleep(30)", marker]
    enter(tmp_path, "a", f"os.fork() or (os.setsid(), os.execvp('python3', {sleeper}))\nmain()")
    assert result_of("a", *flags)["verdict"] == "pass"

    def command_of(process):
        try:
            return (process / "cmdline").read_bytes()
        except OSError:
            return b""

    assert not any(
        marker.encode() in command_of(process) for process in Path("/proc").glob("[0-9]*")
    )


def test_a_build_is_confined_and_leaves_the_entry_alone(result_of, tmp_path):
    home = enter(
        tmp_path, "a", build="cp main.py built.py", run="PYTHONPATH=$TGAUGE_KIT python3 -B built.py"
    )
    assert result_of("a")["verdict"] == "pass"
    assert not (home / "built.py").exists()

    enter(tmp_path, "a", build="echo no such header; sleep 30")
    result = result_of("a", rules=KIT | {"builds": {"time": "1s"}})
    assert "its build didn't finish" in result["problem"] and "no such header" in result["problem"]
    assert read(tmp_path / "out/leaderboard.json")["authors"][0]["score"] == 0


def test_the_compile_step_gets_no_inputs_and_its_failure_is_a_compile_error(result_of, tmp_path):
    enter(tmp_path, "a", compile=["sh", "-c", 'ls "$(dirname "$1")"; exit 1', "sh"])
    result = result_of("a")
    assert result["verdict"] == "compile-error"
    assert result["message"].endswith("printed:\nmodel.onnx")


def test_the_organisers_workers_are_capped_and_inherit_no_secret(result_of, adapter, monkeypatch):
    monkeypatch.setenv("CONTEST_SECRET", "x")
    target = adapter(
        "import os\ndef run(model, inputs):\n"
        "    assert 'CONTEST_SECRET' not in os.environ\n"
        "    while os.environ['WANTED']: pass"
    )
    rules = {"runs": {"cpu_time": "300ms"}, "sandbox": {"environment": {"WANTED": "1"}}}
    assert (
        "more than 0.3 s of CPU time"
        in result_of(target, "--target", target, rules=rules)["message"]
    )
