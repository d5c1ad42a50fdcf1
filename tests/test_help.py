import re

from orangecontrib.kiedra.help import build


def test_pages_are_html_and_link_to_html(tmp_path):
    index = build(tmp_path)
    assert '<a href="widgets/kiedra.html">Kiedra</a>' in index.read_text(encoding="utf-8")
    page = (tmp_path / "command-line.html").read_text(encoding="utf-8")
    assert "<table>" in page
    links = re.findall(r'href="([^"#]+)', page)
    assert links
    assert all((tmp_path / link).exists() for link in links)
