"""Compiling the C++ kernels of many programs as one file.

Most of Inductor's time on a small program goes into starting the C++ compiler. So each program runs
in a thread, one at a time, until it calls a kernel that isn't compiled yet. Once all wait, their
kernels are compiled together, with Inductor's own code and flags.
"""

import array
import re
import struct
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextvars import copy_context
from typing import Any, Generic, TypeVar
from unittest import mock

Result = TypeVar("Result")

PRELUDE = "#include <torch/csrc/inductor/cpp_prefix.h>\n#include <cstring>\n"
WORD = """
template <class T> static T word_as(const int64_t& word) {
  std::remove_const_t<T> value;
  std::memcpy(&value, &word, sizeof value);
  return value;
}
"""
# Dynamo recurses deeply. This is twice what a main thread has.
STACK_BYTES = 16 << 20


class Kernel:
    """Stands for Inductor's binding of one kernel."""

    def __init__(self, pack: "Pack[Any]", types: Sequence[str], source: str) -> None:
        self.pack, self.types, self.source = pack, types, source
        self.function: Callable[..., None] | None = None

    def __call__(self, *arguments: Any) -> None:
        if self in self.pack.waiting:
            self.pack.wait()
        if self.function is None:
            # It doesn't compile beside the others. Alone, it gives Inductor's own error.
            self.function = self.pack.load_alone(self.types, self.source)
        self.function(*arguments)

    def text(self, number: int) -> str:
        renamed = re.sub(r"\bvoid\s+kernel\(", f"void kernel_{number}(", self.source)
        return f'#line 1 "kernel_{number}"\n{renamed}\n'

    def dispatch(self, number: int) -> str:
        arguments = (f"word_as<{type_}>(words[{i}])" for i, type_ in enumerate(self.types))
        return f"  case {number}: return kernel_{number}({', '.join(arguments)});\n"

    def bind(self, entry: Callable[[int, int], None], number: int) -> None:
        def word(type_: str, argument: Any) -> int:
            if "*" in type_:
                return int(argument.data_ptr())
            return int(
                struct.unpack("i", struct.pack("f", argument))[0] if "float" in type_ else argument
            )

        def call(*arguments: Any) -> None:
            words = array.array("q", map(word, self.types, arguments))
            entry(number, words.buffer_info()[0])

        self.function = call


class Pack(Generic[Result]):
    def __init__(self, load_alone: Callable[[Sequence[str], str], Callable[..., None]]) -> None:
        self.load_alone = load_alone
        self.kernels: dict[str, Kernel] = {}
        self.waiting: list[Kernel] = []
        self.paused = threading.Semaphore(0)
        self.own = threading.local()

    def defer(self, types: Sequence[str], source: str, *more: Any, **named: Any) -> Any:
        if more or named or not hasattr(self.own, "turn"):
            return self.load_alone(types, source, *more, **named)
        if source not in self.kernels:
            self.kernels[source] = Kernel(self, types, source)
            self.waiting.append(self.kernels[source])
        return self.kernels[source]

    def wait(self) -> None:
        self.paused.release()
        self.own.turn.acquire()

    def start(self, run: Callable[[], Result]) -> tuple[threading.Semaphore, Future[Result]]:
        turn, future = threading.Semaphore(0), Future[Result]()

        def work() -> None:
            self.own.turn = turn
            turn.acquire()
            try:
                future.set_result(run())
            except BaseException as error:
                future.set_exception(error)
            self.paused.release()

        # PyTorch keeps its settings in context variables, which a thread doesn't inherit.
        threading.Thread(target=copy_context().run, args=[work], daemon=True).start()
        return turn, future

    def run(self, runs: Sequence[Callable[[], Result]]) -> list[Result]:
        threading.stack_size(STACK_BYTES)
        started = [self.start(one) for one in runs]
        while unfinished := [turn for turn, future in started if not future.done()]:
            self.compile_waiting()
            for turn in unfinished:
                turn.release()
                self.paused.acquire()
        return [future.result() for _, future in started]

    def compile_waiting(self) -> None:
        kernels, self.waiting = dict(enumerate(self.waiting)), []
        while kernels:
            cases = "".join(kernel.dispatch(number) for number, kernel in kernels.items())
            source = PRELUDE + "".join(kernel.text(number) for number, kernel in kernels.items())
            source += '#line 1 "dispatch"\n' + WORD
            source += 'extern "C" void kernel(int64_t number, int64_t address) {\n'
            source += "  auto* words = reinterpret_cast<const int64_t*>(address);\n"
            source += f"  switch (number) {{\n{cases}  }}\n}}\n"
            try:
                entry = self.load_alone(["int64_t", "int64_t"], source)
            except Exception as error:
                named = re.findall(r"^kernel_(\d+):\d+:\d+: +(?:error|required)", str(error), re.M)
                faulty = set(map(int, named)) & set(kernels) or set(kernels)
                kernels = {number: x for number, x in kernels.items() if number not in faulty}
                continue
            for number, kernel in kernels.items():
                kernel.bind(entry, number)
            return


def run_packed(runs: Sequence[Callable[[], Result]]) -> list[Result]:
    from torch._inductor.codecache import CppPythonBindingsCodeCache as Bindings

    pack = Pack[Result](Bindings.load_pybinding)
    original = Bindings.load_pybinding.__func__

    def load(cls: Any, *arguments: Any, **named: Any) -> Any:
        # A subclass binds a whole wrapper, and not a kernel.
        load = pack.defer if cls is Bindings else original.__get__(cls)
        return load(*arguments, **named)

    with mock.patch.object(Bindings, "load_pybinding", classmethod(load)):
        return pack.run(runs)
