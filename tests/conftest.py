"""The black-box tests' options. pytest looks for them here before it knows which tests it will run."""

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--full", action="store_true", help="run the long forms too")
    parser.addoption("--flavor", action="append", help="only this server's tests (repeatable)")
