from dataclasses import dataclass, field

from forms import Operand

TILES = 1 << 16


@dataclass
class Probe:
    """Its name is the key of the form that it is evidence for, then any words that tell it from others."""

    name: str
    code: list[str]
    settings: dict[str, str] = field(default_factory=dict)

    def text(self) -> str:
        lines = [f"[{self.name}]", *(f"{key} = {value}" for key, value in self.settings.items())]
        return "\n".join([*lines, "code = " + "\n    ".join(self.code), "", ""])


def registers(stem: str, count: int) -> list[str]:
    return [f"{stem}{index}" for index in range(count)]


def braced(names: list[str]) -> str:
    return "{" + ", ".join(names) + "}"


def written_as(operand: Operand, stem: str) -> str:
    return braced(registers(stem, operand.length)) if operand.shape == "vector" else stem


def tile_settings(threads: int, tiles: int = TILES) -> dict[str, str]:
    return {"group-size": str(threads), "inputs": f"random 2^{(threads * tiles).bit_length() - 1}"}
