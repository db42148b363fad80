"""Draw comment.png: the comment on a change that deletes an S0 test of the example shop.

Run `python -m docs.comment` from the repository's top. It needs Chromium and pngquant.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from examples.demo import LEFT_OUT, SHOP, judge
from tests.support.browser import chromium
from tests.support.gfm import as_html
from tests.support.project import Project

HERE = Path(__file__).parent


def red_comment(folder: Path) -> str:
    shop, baseline = Project(folder / "shop"), str(folder / "baseline.json")
    shop.copy(SHOP)
    shop.write(".gitignore", "reports/\n.coverage\n__pycache__/\n")
    shop.commit()
    judge("The base", shop.root)
    shop.cli("check", "--format", "json", "--output", baseline)
    (shop.root / LEFT_OUT).unlink()
    shop.commit()
    if judge("The change", shop.root) != 1:
        sys.exit("The verdict is not red.")
    return shop.cli("check", "--base", "HEAD^", "--baseline", baseline, "--format", "markdown").out


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        comment = as_html(red_comment(Path(folder)))
    with chromium() as browser:
        page = browser.new_page(device_scale_factor=2)
        page.set_content(f"<!DOCTYPE html><article>{comment}</article>")
        page.add_style_tag(path=HERE / "comment.css")
        picture = page.locator("article").screenshot()
    shrink = ["pngquant", "--nofs", "--strip", "32", "-"]
    (HERE / "comment.png").write_bytes(subprocess.check_output(shrink, input=picture))


if __name__ == "__main__":
    main()
