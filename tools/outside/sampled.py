"""A plug-in for pytest that keeps a seeded sample of the cases: pytest -p sampled --sample 1000"""

import random

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--sample", type=int, required=True)


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    kept = random.Random(0).sample(range(len(items)), config.getoption("--sample"))
    items[:] = [items[index] for index in sorted(kept)]
