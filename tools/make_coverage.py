"""Prints docs/coverage.md, from the labels that the model gives and the evidence behind them."""

import argparse
from collections import Counter, defaultdict
from pathlib import Path

from forms import read_forms

LEVELS = ["exhaustive", "sampled", "manual"]
EVIDENCE = Path(__file__).resolve().parent.parent / "data" / "hopper.evidence"
INTRODUCTION = """\
# Coverage of PTX

`tools/make_coverage.py` makes this page from `data/hopper.evidence`. [The model](model.md#verification) explains the
labels. A form is an opcode with one choice of types and modifiers; memory-ordering and cache hints make no new form.

`model:ptx` agrees with the chip on {probes:,} probes, {inputs:,} inputs in all.

| Family | Instructions | Exhaustive | Sampled | Manual |
| --- | --- | ---: | ---: | ---: |"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    forms = {form.key: form for form in read_forms(parser.parse_args().build)}
    lines = [line.split("\t") for line in EVIDENCE.read_text().splitlines()]
    agreeing = [int(fields[2]) for fields in lines if fields[1] != "different"]
    print(INTRODUCTION.format(probes=len(agreeing), inputs=sum(agreeing)))

    labels: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for form in forms.values():
        labels[form.family, form.opcode][form.verification] += 1
    # Instructions of a family that have the same labels share a row.
    rows: dict[tuple[str, frozenset[str]], list[str]] = defaultdict(list)
    for (family, opcode), counts in labels.items():
        rows[family, frozenset(counts)].append(opcode)
    for (family, _), opcodes in rows.items():
        totals = [sum(labels[family, opcode][level] for opcode in opcodes) for level in LEVELS]
        cells = [family.replace("_", " "), " ".join(f"`{opcode}`" for opcode in opcodes)]
        print("| " + " | ".join(cells + [f"{total:,}" if total else "" for total in totals]) + " |")
    overall = Counter(form.verification for form in forms.values())
    print("| **all** | | " + " | ".join(f"**{overall[level]:,}**" for level in LEVELS) + " |")


if __name__ == "__main__":
    main()
