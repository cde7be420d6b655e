"""The Python that the README and the manual show runs, and prints what they show."""

import re
import sys

import pytest
from kernels import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(language, text):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```pycon" in page.read_text()], ids=lambda page: page.name
)
def test_the_page_is_true(page, pytester):
    text = page.read_text()
    for source in blocks("glsl", text) + blocks("python", text):
        (pytester.path / source.splitlines()[0].split()[1]).write_text(source)
    session = pytester.maketxtfile(session="\n".join(blocks("pycon", text)))
    assert pytester.run(sys.executable, "-m", "doctest", session).ret == 0
    if blocks("python", text):
        assert pytester.runpytest_subprocess().ret == pytest.ExitCode.OK
