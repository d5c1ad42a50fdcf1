import json
from pathlib import Path

import pytest

from orangecontrib.kiedra import Findings
from orangecontrib.kiedra.views.export import save_results

SAVED = sorted((Path(__file__).parents[1] / "saved").glob("findings-*.json"))


def holds(whole, part):
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part, strict=True))
    return whole == part


@pytest.mark.parametrize("path", SAVED, ids=lambda path: path.name)
def test_findings_saved_by_a_release_open_whole(path, tmp_path):
    stored = json.loads(path.read_text(encoding="utf-8"))
    findings = Findings.from_dict(stored)
    del stored["format"]
    assert holds(findings.to_dict(), stored)
    assert all(saved.stat().st_size for saved in save_results(findings, tmp_path))
