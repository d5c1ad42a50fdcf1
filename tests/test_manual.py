import re

import pytest

from tests.planted import CHECKOUT

PAGES = {
    str(path.relative_to(CHECKOUT)): path
    for path in [*sorted(CHECKOUT.glob("*.md")), *sorted(CHECKOUT.glob("doc/**/*.md"))]
}


def examples(page):
    return re.findall(r"```python\n(.*?)```", PAGES[page].read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)])
def test_the_examples_run_and_print(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(examples(page)), {})
    assert capsys.readouterr().out


def test_every_link_leads_somewhere():
    broken = [
        (page, link)
        for page, path in PAGES.items()
        for link in re.findall(r"\]\((?!https?:)([^)#]+)", path.read_text(encoding="utf-8"))
        if not (path.parent / link).exists()
    ]
    assert not broken
