"""The instruction table, as the program list_forms prints it."""

import json
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Operand:
    shape: str
    type: str
    bits: int
    length: int
    read: bool
    written: bool
    optional: bool
    constant: bool
    paired: bool


@dataclass(frozen=True)
class Form:
    name: str
    key: str  # The name without hints; evidence is kept under it.
    family: str
    types: list[str]
    verification: str
    operands: list[Operand]

    @property
    def opcode(self) -> str:
        return self.name.split(".")[0]

    def has(self, *modifiers: str) -> bool:
        return any(word in modifiers for word in self.name.split(".")[1:])

    @property
    def shape(self) -> tuple[int, int, int]:
        match = re.search(r"\.m(\d+)n(\d+)k(\d+)", self.name)
        assert match, self.name
        return int(match[1]), int(match[2]), int(match[3])


def read_forms(build: Path) -> list[Form]:
    lines = subprocess.run([build / "list_forms"], stdout=subprocess.PIPE, check=True).stdout.splitlines()
    entries = (json.loads(line) for line in lines)
    return [Form(**entry | {"operands": [Operand(**operand) for operand in entry["operands"]]}) for entry in entries]
