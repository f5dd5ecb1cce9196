"""Turns addresses in a library into source lines, with the functions that were inlined there."""

import shutil
import subprocess
from collections.abc import Callable, Iterable
from pathlib import Path

from elftools.elf.elffile import ELFFile

from pixtrack.explain.perf import Address
from pixtrack.explain.samples import Frame, Stack, tool_environment


class LineTables:
    """Only the libraries that are `wanted` are read. Any other address is its symbol alone."""

    def __init__(self, wanted: Callable[[str], bool]) -> None:
        self._wanted = wanted
        self._frames: dict[Address, Stack] = {}

    def read(self, addresses: Iterable[Address]) -> None:
        new = set(addresses) - self._frames.keys()
        self._frames |= {each: (Frame(each.symbol, each.library, library=each.library),) for each in new}
        for library in filter(self._wanted, {each.library for each in new}):
            self._frames |= _look_up(library, [each for each in new if each.library == library])

    def stack(self, addresses: Iterable[Address]) -> Stack:
        """They must have been read."""
        return tuple(frame for address in addresses for frame in self._frames[address])


def _look_up(library: str, addresses: list[Address]) -> dict[Address, Stack]:
    if not shutil.which("addr2line") or not Path(library).is_file():
        return {}
    with Path(library).open("rb") as file:
        segments = [segment.header for segment in ELFFile(file).iter_segments("PT_LOAD")]

    def virtual(offset: int) -> int:
        holding = (each for each in segments if 0 <= offset - each.p_offset < each.p_filesz)
        return next((offset - each.p_offset + each.p_vaddr for each in holding), offset)

    output = subprocess.run(
        ["addr2line", "--addresses", "--functions", "--inlines", "--demangle", f"--exe={library}"],
        input="".join(f"{virtual(address.offset):x}\n" for address in addresses),
        capture_output=True,
        errors="surrogateescape",
        env=tool_environment(),
    ).stdout
    records = f"\n{output}".split("\n0x")[1:]
    stacks = {address: _stack(address, record) for address, record in zip(addresses, records, strict=False)}
    return {address: stack for address, stack in stacks.items() if stack}


def _stack(address: Address, record: str) -> Stack:
    """After the address come two lines for each function, the innermost first: its name, and FILE:LINE."""
    lines = record.splitlines()[1:]
    frames = []
    for depth, (name, place) in enumerate(reversed(list(zip(lines[::2], lines[1::2], strict=False)))):
        file, _, line = place.partition(" (discriminator")[0].rpartition(":")
        if line.isdecimal() and int(line):
            frames.append(Frame(name if depth else address.symbol, file, int(line), address.library, inlined=depth > 0))
        elif not depth:
            return ()
    return tuple(frames)
