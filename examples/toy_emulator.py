"""The smallest emulator that assay can use as a device. It speaks the base opcodes, and knows four instructions:

    assay diff 'shl.b32 d, a, b' --edges -d model --device-b 'exec:python3 examples/toy_emulator.py'

Its shift is the host's, which is not the GPU's, and the command shows where.
"""

import operator
import re
import struct
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

BEGIN, SHADER_BYTES, SHADER_FILE, BUFFER_DATA, WANT_RESULT, EXECUTE, GROUP_MEMORY = range(1, 8)
REPLY_BEGIN, REPLY_END, REPLY_ERROR, REPLY_TIME, REPLY_BUFFER = range(1, 6)

INSTRUCTIONS: dict[str, Callable[[int, int], int]] = {
    "add.u32": operator.add,
    "mul.lo.u32": operator.mul,
    "xor.b32": operator.xor,
    "shl.b32": lambda a, b: a << (b % 32),
}


@dataclass
class Job:
    shader: bytes = b""
    buffers: dict[int, bytearray] = field(default_factory=dict)
    wanted: set[int] = field(default_factory=set)

    def grown_buffer(self, index: int, size: int) -> bytearray:
        buffer = self.buffers.setdefault(index, bytearray())
        buffer.extend(bytes(max(0, size - len(buffer))))
        return buffer


def emulate(job: Job, threads: int) -> None:
    """assay's wrapper indents the snippet's lines. Buffer 0 has a column for each input, and buffer 1 the output's."""
    lines = re.findall(r"^ +([^.\s].*);$", job.shader.decode(), re.MULTILINE)
    found = re.fullmatch(r"(\S+) d, a, b", "\n".join(lines))
    if not found or found[1] not in INSTRUCTIONS:
        raise ValueError(f"the toy knows only {', '.join(INSTRUCTIONS)}, each with the operands d, a, b")
    words = struct.unpack(f"<{2 * threads}I", job.buffers[0])
    results = map(INSTRUCTIONS[found[1]], words[:threads], words[threads:])
    job.buffers[1][:] = struct.pack(f"<{threads}I", *(result % 2**32 for result in results))


def reply_to_execute(job: Job, threads: int) -> bytes:
    reply = struct.pack("<BBQ", REPLY_BEGIN, REPLY_TIME, 0)
    try:
        emulate(job, threads)
        for index in sorted(job.wanted):
            reply += struct.pack("<BII", REPLY_BUFFER, index, len(job.buffers[index])) + job.buffers[index]
    except ValueError as error:
        text = str(error).encode() + b"\0"
        reply += struct.pack("<BI", REPLY_ERROR, len(text)) + text
    return reply + bytes([REPLY_END])


def main() -> None:
    read = sys.stdin.buffer.read

    def number() -> int:
        return int.from_bytes(read(4), "little")

    job = Job()
    # An unknown opcode, such as assay's handshake, ends the server. assay starts it again and keeps to these.
    while (opcode := int.from_bytes(read(1), "little")) in range(BEGIN, GROUP_MEMORY + 1):
        if opcode == BEGIN:
            job = Job()
        elif opcode == SHADER_BYTES:
            job.shader = read(number())
        elif opcode == SHADER_FILE:
            job.shader = Path(read(number()).decode()).read_bytes()
        elif opcode == BUFFER_DATA:
            index, data = number(), read(number())
            job.grown_buffer(index, len(data))[: len(data)] = data
        elif opcode == WANT_RESULT:
            job.wanted.add(index := number())
            job.grown_buffer(index, number())
        elif opcode == GROUP_MEMORY:
            number()
        else:
            groups, _, _, group_size, _, _ = struct.unpack("<6I", read(24))
            sys.stdout.buffer.write(reply_to_execute(job, groups * group_size))
            sys.stdout.buffer.flush()
            job = Job()


if __name__ == "__main__":
    main()
