"""Redraw the pictures of tutorial.md from its own code: python docs/make_tutorial_pictures.py"""

import contextlib
import re
import tempfile
from pathlib import Path

import matplotlib
from PIL import Image

PAGE = Path(__file__).resolve().with_name("tutorial.md")

if __name__ == "__main__":
    matplotlib.use("agg")
    blocks = re.findall(r"```python\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        exec("\n".join(blocks), {})
        for picture in Path().glob("*.png"):
            # A palette of 256 colours keeps the file small.
            Image.open(picture).convert("RGB").quantize().save(PAGE.parent / picture, optimize=True)
