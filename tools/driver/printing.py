"""What printf in a kernel prints and returns."""

import ctypes
import itertools
import os
import struct
import tempfile
from collections.abc import Iterator
from typing import Any

from driver.gpu import Gpu

# `page` has the format, the arguments from byte 1024, a text from byte 2048, and gets the result at byte 4000.
# Arguments equal to TEXT become the address of that text.
KERNEL = """.version 8.3
.target sm_90
.address_size 64
.extern .func (.param .b32 result) vprintf(.param .b64 format, .param .b64 arguments);
.visible .entry k(.param .u64 p) {
    .reg .b64 page, at, word, text;
    .reg .b32 count;
    .reg .pred points, more;
    ld.param.u64 page, [p]; add.u64 text, page, 2048; add.u64 at, page, 2040;
next:
    ld.u64 word, [at]; setp.eq.u64 points, word, 0x7e7e7e7e7e7e7e7e; @points st.u64 [at], text;
    sub.u64 at, at, 8; sub.u64 word, at, page; setp.ge.u64 more, word, 1024; @more bra next;
    {
        .param .b64 format; .param .b64 arguments; .param .b32 result;
        add.u64 at, page, 1024; st.param.b64 [format], page; st.param.b64 [arguments], at;
        call.uni (result), vprintf, (format, arguments);
        ld.param.b32 count, [result];
    }
    st.u32 [page+4000], count;
}"""
TEXT = 0x7E7E7E7E7E7E7E7E
Case = tuple[str, bytes]


def cases() -> Iterator[Case]:
    after = struct.pack("<2i", 77, 88)
    for flags, width in itertools.product(("", "-", "+", " ", "#", "0", "-+#0"), ("", "12", ".3", "9.0")):
        for letter in "diouxXc":
            yield f"[%{flags}{width}{letter}] %d", struct.pack("<i", -0x12345 * 256 + 65) + after
        for letter in "eEfFgGaA":
            yield f"[%{flags}{width}{letter}] %d", struct.pack("<d", -1234.56789) + after
        yield f"[%{flags}{width}s] %d", struct.pack("<Q", TEXT) + after
        yield f"[%{flags}{width}p] %d", struct.pack("<Q", 0x1234ABCD5678) + after
    for size, letter in itertools.product(("h", "hh", "l", "ll", "z", "j", "t", "L", "q"), "duxf"):
        yield f"%d [%{size}{letter}] %d", struct.pack("<2iq", 5, -0x12345678, -0x123456789ABCDEF) + after
    for value in (0.0, -0.0, float("inf"), float("nan"), -float("nan"), 5e-324, 1e308, 0.5, 2.5e-5):
        yield "%f %e %g %a %.0f %.30f", struct.pack("<6d", *[value] * 6)
    for odd in ("%*d", "%-*d", "%.*d", "%*.*d", "%%", "%5%", "%y", "%", "% ", "%l", "%5", "%1$d", "%'d", "%lc", "%b"):
        yield f"%d <{odd}", struct.pack("<5i", 1, 66, 3, 4, 5)
        yield f"%d <{odd}> %d", struct.pack("<5i", 1, 66, -3, 4, 5)
    yield "%*s|%.*f", struct.pack("<2iQ2id", -14, 0, TEXT, 2, 0, 1.23456)
    yield "%s %p %c|%.2s", bytes(32)
    yield "", b""
    yield "no arguments", b""
    for count in (31, 32, 33, 40):
        yield "%d," * count, struct.pack(f"<{count}i", *range(count))
    yield "%500d|%.400f", struct.pack("<2id", 1, 0, 0.1)


def record(gpu: Gpu) -> dict[str, Any]:
    page = gpu.allocate(4096)
    done = []
    for text, arguments in cases():
        gpu.write(page, text.encode().ljust(1024, b"\0") + arguments.ljust(1024, b"\0") + b"some %d text\0")
        with tempfile.TemporaryFile() as output:
            usual = os.dup(1)
            os.dup2(output.fileno(), 1)
            status = gpu.run(KERNEL, 1, struct.pack("<Q", page))
            ctypes.CDLL(None).fflush(None)
            os.dup2(usual, 1)
            os.close(usual)
            output.seek(0)
            printed = output.read(4096)  # A width that is garbage gives gigabytes.
        if status:
            raise RuntimeError(f"printf of {text!r} gave error {status}")
        (result,) = struct.unpack("<i", gpu.read(page + 4000, 4))
        done.append({"format": text, "arguments": arguments.hex(), "printed": printed.hex(), "result": result})
    return {"kernel": KERNEL, "cases": done}
