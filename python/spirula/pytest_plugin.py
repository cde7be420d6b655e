"""The `spirula_profile` fixture, which pytest finds once the package is installed."""

import os
from collections.abc import Generator

import pytest

from spirula import Profile, UnsupportedOnDeviceError
from spirula._call import PROFILE_VARIABLE

FIXTURE = "spirula_profile"


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(
        "--spirula-profile",
        action="append",
        default=[],
        metavar="NAME|FILE",
        help=f"a device profile for the {FIXTURE} fixture, instead of all the built-in ones",
    )


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    marks = metafunc.definition.iter_markers("parametrize")
    if FIXTURE in metafunc.fixturenames and not any(FIXTURE in mark.args[:1] for mark in marks):
        chosen = metafunc.config.getoption("spirula_profile")
        metafunc.parametrize(
            FIXTURE, chosen or [profile.name for profile in Profile.built_in()], indirect=True
        )


@pytest.fixture
def spirula_profile(request: pytest.FixtureRequest, monkeypatch: pytest.MonkeyPatch) -> Profile:
    """Runs the test once for each device, which its kernels and `spirula exec` then imitate."""
    # The test may change its folder.
    is_file = os.path.isfile(request.param)
    monkeypatch.setenv(
        PROFILE_VARIABLE, os.path.abspath(request.param) if is_file else request.param
    )
    return Profile(request.param)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    """A host would give such a device another kernel, so the test does not apply to it."""
    try:
        return (yield)
    except UnsupportedOnDeviceError as error:
        if FIXTURE not in getattr(item, "fixturenames", ()):
            raise
        pytest.skip(error.findings[0].message)
