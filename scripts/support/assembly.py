"""Finds and judges the hot loops in the compiler's assembly, for x86-64 and AArch64."""

import re
from collections.abc import Sequence

from .isas import ISAS

MARKER = "lanefold hot loop"

# An instruction that computes on a whole register. Loads and moves alone do not count.
OPERATION = r"(p(?!extr|insr)\w+|(fmadd\d+|add|sub|mul|div|min|max|cmp\w+|and|x?or)p[sd])\t"
# A register combined with itself is only being cleared.
NOT_CLEARING = r"(?!(?P<register>\w+), (?P=register)$)"
AVX_ARITHMETIC = rf"\tv{OPERATION}.*"
FULL_WIDTH = {
    "xmm": re.compile(rf"\t{OPERATION}{NOT_CLEARING}xmm"),
    "ymm": re.compile(AVX_ARITHMETIC + "ymm"),
    "zmm": re.compile(AVX_ARITHMETIC + "zmm"),
    "v": re.compile(r"\t(?!mov|dup|ld|st)\w+\tv\d+\.(16b|8h|4s|2d)"),
}
LABEL = re.compile(r"(\.LBB\w+):")
TARGET = re.compile(r"\t(?:j\w+|b|b\.\w+|[ct]bn?z)\t.*(\.LBB\w+)")
NO_FALL_THROUGH = re.compile(r"\t(jmp|b|br|ret|ud2|brk)(\t|$)")
CALL = re.compile(r"\t(call|bl|blr)\t")
# A function that has vector code in it but was not inlined, and so has lost its target features.
LOST_INLINING = re.compile(r"core_arch|lanefold|wide")
# A long step that is out of line on purpose, in a function that has the target features.
OWN_FEATURES = re.compile(r"\w*lanefold4simd7(?:targets\d\w+?|backend7Backend)4call17h\w+")
# These are out of line on purpose. They have no vector code, and kernels seldom call them.
TAKES_NO_BACKEND = re.compile(r"has_stayed_in_range|Passes5spill|Picked4read")


class Assembly:
    """One assembly file of the probe crate."""

    def __init__(self, text: str) -> None:
        self.lines = text.splitlines()
        self.starts = {line[:-1]: n for n, line in enumerate(self.lines) if line.endswith(":")}
        # The compiler keeps one copy of identical functions, and makes the others aliases.
        self.aliases = dict(
            re.findall(r"^(?:\s*\.set\s+)?(\S+)(?:, | = )(_[ZR]\S+)$", text, re.MULTILINE)
        )
        tables = re.findall(
            r"^probe\.(\w+)\.(\w+):\n((?:\t\.(?:quad|xword|zero).*\n)*)",
            text,
            re.MULTILINE,
        )
        self.probes: dict[tuple[str, str], list[str]] = {
            (op, element): addresses(table) for op, element, table in tables
        }

    def function(self, symbol: str) -> list[str]:
        """The labels, instructions and markers of a function."""
        while symbol in self.aliases:
            symbol = self.aliases[symbol]
        lines = []
        for line in self.lines[self.starts[symbol] + 1 :]:
            if line.startswith(".Lfunc_end"):
                break
            if MARKER in line or LABEL.match(line) or re.match(r"\t[a-z]", line):
                lines.append(line)
        return lines

    def steps_out_of_line(self, function: list[str]) -> list[str]:
        """The lines of those that a function calls, and that they call."""
        symbols = {symbol for line in function for symbol in OWN_FEATURES.findall(line)}
        steps = [line for symbol in sorted(symbols) for line in self.function(symbol)]
        return steps and steps + self.steps_out_of_line(steps)


def addresses(table: str) -> list[str]:
    """The symbols in a probe's table, with "0" for a null pointer before the last of them."""
    symbols = []
    for line in table.splitlines():
        directive, value = line.split(maxsplit=1)
        symbols += ["0"] * (int(value) // 8) if directive == ".zero" else [value]
    while symbols and symbols[-1] == "0":
        symbols.pop()
    return symbols


def split_blocks(function: list[str]) -> tuple[list[list[str]], list[set[int]]]:
    """The basic blocks, and the blocks that each can go on to."""
    blocks: list[list[str]] = [[]]
    for line in function:
        if LABEL.match(line) and blocks[-1]:
            blocks.append([])
        blocks[-1].append(line)
        if TARGET.match(line) or NO_FALL_THROUGH.match(line):
            blocks.append([])
    blocks = [block for block in blocks if block]
    labels = {m[1]: n for n, block in enumerate(blocks) if (m := LABEL.match(block[0]))}
    successors = []
    for number, block in enumerate(blocks):
        following = {labels[m[1]]} if (m := TARGET.match(block[-1])) else set()
        ends = NO_FALL_THROUGH.match(block[-1]) or never_returns(block[-1])
        if not ends and number + 1 < len(blocks):
            following.add(number + 1)
        successors.append(following)
    return blocks, successors


def never_returns(line: str) -> bool:
    return bool(CALL.match(line) and re.search(r"panic|_fail|something_went_wrong", line))


def reachable(edges: list[set[int]], starts: set[int], without: int) -> set[int]:
    seen: set[int] = set()
    unvisited = set(starts) - {without}
    while unvisited:
        seen |= unvisited
        unvisited = set().union(*(edges[block] for block in unvisited)) - seen - {without}
    return seen


def hot_loops(function: list[str]) -> list[list[str]]:
    """The innermost loop around each marker. A marker in a peeled copy of a body has none."""
    blocks, successors = split_blocks(function)
    numbers = range(len(blocks))
    predecessors = [{other for other in numbers if n in successors[other]} for n in numbers]
    live = reachable(successors, {0}, -1)
    loops = []
    for header in live:
        # A loop's back edges come from blocks that cannot be reached without passing its header.
        latches = (predecessors[header] & live) - reachable(successors, {0}, header)
        if latches:
            loops.append({header} | reachable(predecessors, latches, header) & live)
    hot = []
    for number in numbers:
        around = [loop for loop in loops if number in loop]
        if around and any(MARKER in line for line in blocks[number]):
            smallest = min(around, key=len)
            hot.append(tuple(sorted(smallest)))
    innermost = [loop for loop in hot if not any(set(other) < set(loop) for other in hot)]
    return [
        [line for number in loop for line in blocks[number] if MARKER not in line]
        for loop in dict.fromkeys(innermost)
    ]


def faults(
    function: list[str], isa: str, steps: Sequence[str] = (), branches_to_steps: bool = False
) -> list[str]:
    """What is wrong with a kernel, if anything. `steps` are those that it has out of line. A hot
    loop may call them only if it `branches_to_steps`, as a scatter does where a pass begins."""
    loops = hot_loops(function)
    found = [] if loops else ["it has no hot loop"]
    for loop in loops:
        if not any(FULL_WIDTH[ISAS[isa].register].match(line) for line in loop):
            found.append("a hot loop lacks full-width registers")
        held = [line for line in loop if not (branches_to_steps and OWN_FEATURES.search(line))]
        found += [f"a hot loop holds {line.split()}" for line in held if CALL.match(line)]
    calls = [line for line in [*function, *steps] if CALL.match(line) and not never_returns(line)]
    calls = [line for line in calls if not OWN_FEATURES.search(line)]
    calls = [line for line in calls if not TAKES_NO_BACKEND.search(line)]
    if isa == "baseline":
        # It has no features to lose, and `wide` does not insist on inlining outside a loop.
        calls = [line for line in calls if "wide.." not in line]
    return found + [f"not inlined: {line.split()}" for line in calls if LOST_INLINING.search(line)]
