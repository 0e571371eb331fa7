"""From lines of PTX to lines of the solution."""

import re

SOLUTION_FILE = "solution.py"


def source_line(ptx: str, ptx_line: int) -> int | None:
    files = set(re.findall(rf'\.file\s+(\d+)\s+"(?:[^"]*/)?{SOLUTION_FILE}"', ptx))
    before = "\n".join(ptx.split("\n")[:ptx_line])
    # LLVM numbers the lines of inline assembly as if they were the source's next ones.
    before = re.sub(r"(?s)// begin inline asm.*?(// end inline asm|\Z)", "", before)
    for text in reversed(before.split("\n")):
        # A line of a header says where it was inlined.
        for file, line in re.findall(r"(?:\.loc|inlined_at)\s+(\d+)\s+(\d+)", text):
            if file in files and line != "0":
                return int(line)
    return None


def plain_name(mangled: re.Match[str]) -> str:
    """Of a kernel, or of a variable inside one. C++ writes each word after its length."""
    text, words = mangled[0], []
    while length := re.search(r"\d+", text):
        end = length.end() + int(length[0])
        words.append(text[length.end() : end])
        text = text[end:]
    words = [word for word in words if not word.startswith("_GLOBAL__")] or [mangled[0]]
    return words[-1 if mangled[0].startswith("_ZZ") else 0]


def in_source_terms(message: str, ptx: str, source: str) -> str:
    lines = source.split("\n")

    def place(match: re.Match[str]) -> str:
        line = source_line(ptx, int(match[1] or match[2]))
        if line is None or line > len(lines):
            return match[0] if match[1] else f"PTX {match[0]}"
        return f"line {line}" + f": {lines[line - 1].strip()}" * bool(match[1])

    message = re.sub(r"\b_Z\w+", plain_name, message.replace("the input input", "input"))
    return re.sub(r"PTX line (\d+): .*|\bline (\d+)", place, message)
