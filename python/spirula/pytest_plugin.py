"""The `spirula_profile` fixture, which pytest finds once the package is installed."""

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


def pytest_configure(config: pytest.Config) -> None:
    """The fixture is made here, since its parameters come from the command line."""
    chosen = config.getoption("spirula_profile") or [it.name for it in Profile.built_in()]

    class Fixtures:
        @pytest.fixture(name=FIXTURE, params=chosen)
        def imitate(
            self, request: pytest.FixtureRequest, monkeypatch: pytest.MonkeyPatch
        ) -> Profile:
            """Runs the test once for each device, which its calls and `spirula exec` imitate."""
            which = request.param
            profile = which if isinstance(which, Profile) else Profile(which)
            monkeypatch.setenv(PROFILE_VARIABLE, profile.source)
            return profile

    config.pluginmanager.register(Fixtures(), "spirula-fixtures")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    """A host would give such a device another kernel, so the test does not apply to it."""
    try:
        return (yield)
    except UnsupportedOnDeviceError as error:
        if FIXTURE not in getattr(item, "fixturenames", ()):
            raise
        pytest.skip(error.findings[0].message)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item: pytest.Item) -> Generator[None, None, None]:
    """The same, for a check in another fixture."""
    return (yield from pytest_runtest_call(item))
