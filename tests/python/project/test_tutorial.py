"""The tutorial shows what its code prints, and the pictures that its code saves."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[3]
PAGE = ROOT / "docs" / "tutorial.md"
# A block of code and, if it prints anything, the block of text right after it.
STEP = re.compile(r"```python\n(.*?)```\n(?:\n```text\n(.*?)```)?", re.DOTALL)


def test_the_tutorial_shows_its_real_output(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    text, names = PAGE.read_text(encoding="utf-8"), {}
    steps = STEP.findall(text)
    assert sum(bool(shown) for _, shown in steps) == text.count("```text") > 0

    for code, shown in steps:
        exec(code, names)
        assert capsys.readouterr().out == shown, code

    pictures = set(re.findall(r"!\[.*\]\((.*)\)", text))
    assert pictures == {path.name for path in tmp_path.glob("*.png")}
