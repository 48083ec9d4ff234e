#!/usr/bin/env python3
"""Draws the lessons' pictures with the lab: draw_pictures.py SITE_FOLDER [LESSON_NUMBER...]

A picture's name says what it shows. 03-2-banks.png is the view "banks" of the second command of
lesson 3, and 07-1+2-timeline.png compares the first two commands of lesson 7.
"""

import io
import re
import sys
import tempfile
from pathlib import Path

from browser import ROOT, LabPage
from PIL import Image

# A picture shows only the first card of a view.
LEFT_OUT = ".side > .fields, .timeline + *, .cards > * + *, .split > * + *, .column > * + *"
OPEN_COMMANDS = """
    const states = args[0].map((line) => stateOfCommand(line, lab.catalogue));
    const baseline = states.length > 1 ? states[0].experiment : null;
    await lab.bench.open({ ...states.at(-1), baseline, view: args[1] });
    document.querySelector("nav").hidden = true;
"""


def draw(page: LabPage, commands: list[str], view: str, file: Path) -> None:
    page.resize(1000 if len(commands) == 1 or view == "timeline" else 720, 2600)
    page.load("page=workbench", f"{page.address}?theme=light")
    page.evaluate(OPEN_COMMANDS, commands, view)
    page.evaluate("for (const one of document.querySelectorAll(args[0])) one.remove()", LEFT_OUT)
    shot = Image.open(io.BytesIO(page.find(".sides").screenshot_as_png))
    shot.convert("RGB").quantize(128, Image.Quantize.FASTOCTREE).save(file, optimize=True)


def main() -> None:
    site, *numbers = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder:
        page = LabPage("chromium", Path(site, "index.html").resolve().as_uri(), Path(folder))
        try:
            for lesson in sorted(ROOT.glob("docs/lessons/[0-9]*.md")):
                text = lesson.read_text()
                commands = re.findall(r"(?m)^hgemmsim .*", text)
                for name in re.findall(r"images/lessons/(\S+)\.png", text):
                    number, shown, view = name.split("-")
                    if not numbers or number in numbers:
                        chosen = [commands[int(one) - 1] for one in shown.split("+")]
                        draw(page, chosen, view, ROOT / f"docs/images/lessons/{name}.png")
        finally:
            page.driver.quit()


if __name__ == "__main__":
    main()
