import os

import pytest

pytest_plugins = ["pytester"]

# Every kernel is compiled afresh, and nothing is left in the user's cache.
os.environ["SPIRULA_CACHE"] = "off"
os.environ.pop("SPIRULA_PROFILE", None)


@pytest.fixture(params=["jit", "interp", "check"])
def launch(request):
    """Each way to run a kernel on the CPU."""
    if request.param == "check":
        return lambda kernel, *values, **named: kernel.check(*values, **named)
    return lambda kernel, *values, **named: kernel.run(*values, engine=request.param, **named)
