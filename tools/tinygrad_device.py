"""Makes a device of tinygrad's RDNA emulator, to try assay's wrappers on an emulator that is not its own:

    assay run 'v_not_b32 v10, v4' v4=1 -d 'exec:python3 tools/tinygrad_device.py CHECKOUT gfx1100'

CHECKOUT is a copy of tinygrad's repository. It runs wave32 of gfx1100 and gfx1201, and is no numerical reference.
"""

import ctypes
import importlib
import io
import struct
import sys
from typing import Any

HELLO, COMPILE, DONE = 128, 129, 128
INPUT, OUTPUT = 0, 1
ARCHITECTURES = {"gfx1100": "rdna3", "gfx1201": "rdna4"}


class Message(io.BytesIO):
    def fields(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack("<" + layout, self.read(struct.calcsize("<" + layout)))

    def text(self) -> bytes:
        return self.read(self.fields("Q")[0])

    def records(self, layout: str) -> list[tuple[Any, ...]]:
        return [self.fields(layout) for _ in range(self.fields("I")[0])]


def text(value: str) -> bytes:
    return struct.pack("<Q", len(value)) + value.encode()


def kernel_in(code: bytes) -> tuple[int, int]:
    """The offset of the entry, and RSRC2. A wrapper's read-only data is its descriptor alone."""
    sections = importlib.import_module("tinygrad.runtime.support.elf").elf_loader(code)[1]
    data, program = (next(part.header for part in sections if part.name == name) for name in (".rodata", ".text"))
    entry, second_resources = struct.unpack_from("<q28xI", code, data.sh_offset + 16)
    (lds_bytes,) = struct.unpack_from("<I", code, data.sh_offset)
    lds_field = (lds_bytes + 511) // 512 << 15
    return data.sh_addr + entry - program.sh_addr + program.sh_offset, second_resources | lds_field


def run(code: bytes, request: Message, architecture: str) -> bytes:
    request.text()
    shape = request.fields("6IId")[:6]
    arguments = ctypes.create_string_buffer(request.text())
    pointers, uses = request.records("IIQ"), request.records("QBB")
    buffers = [ctypes.create_string_buffer(b"" if use == OUTPUT else request.read(size), size) for size, use, _ in uses]
    for place, buffer, offset in pointers:
        struct.pack_into("<Q", arguments, place, ctypes.addressof(buffers[buffer]) + offset)
    entry, resources = kernel_in(code)
    program = ctypes.create_string_buffer(code[entry:])
    importlib.import_module("test.mockgpu.amd.emu").run_asm(
        ctypes.addressof(program), len(program), *shape, ctypes.addressof(arguments), resources, arch=architecture
    )
    return bytes(8) + b"".join(buffer.raw for buffer, (_, use, _) in zip(buffers, uses, strict=True) if use != INPUT)


def main() -> None:
    _, checkout, target = sys.argv
    sys.path.insert(0, checkout)
    modules: dict[bytes, bytes] = {}
    while header := sys.stdin.buffer.read(5):
        opcode, length = struct.unpack("<BI", header)
        request = Message(sys.stdin.buffer.read(length))
        if opcode == HELLO:
            names = ["tinygrad", "tinygrad's emulator", target, "none", "none", ""]
            reply = struct.pack("<I", 1) + b"".join(map(text, names)) + b"\0"
        elif opcode == COMPILE:
            key = request.text()
            modules[key] = request.text()
            reply = text("") + bytes(4)
        else:
            code = modules[request.text()]
            request.read(1)
            reply = run(code, request, ARCHITECTURES[target])
        sys.stdout.buffer.write(struct.pack("<BI", DONE, len(reply)) + reply)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
