"""Draw comment.png: the comment on a pull request that adds an untested branch to the example shop.

The image posts it on a real Gitea, as in the end-to-end tests, and Chromium takes the picture.
Run `python -m docs.comment [FOLDER]` from the repository's top. FOLDER gets the whole page, as it
is when red and after the fix. It needs what `make end-to-end` needs, Chromium, pngquant and
an emoji font.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.browser import chromium
from tests.support.gitea import REPO, Gitea, GiteaRunner, Shop, gitea_server
from tests.support.image import built_image

PICTURE = Path(__file__).with_name("comment.png")


def photograph(gitea: Gitea, whole_page: Path | None) -> bytes:
    (comment,) = gitea.api("issues/1/comments")
    with chromium() as browser:
        page = browser.new_page(device_scale_factor=2, viewport={"width": 1280, "height": 900})
        page.goto(f"{gitea.url}/{REPO}/pulls/1")
        if whole_page:
            page.screenshot(path=whole_page, full_page=True)
        return page.locator(f"#issuecomment-{comment['id']} > .content").screenshot()


def main(pages: Path | None) -> None:
    engine = built_image()
    with tempfile.TemporaryDirectory() as folder, gitea_server() as gitea:
        gitea.make_public()
        runner, shop = GiteaRunner(gitea, engine, Path(folder)), Shop(Path(folder, "shop"), gitea)
        shop.push("Open the shop")
        runner.next_job(baseline="auto")
        shop.add_backorders()
        shop.propose("Take backorders")
        if runner.next_job(baseline="auto").status != 1:
            sys.exit("The verdict is not red.")
        red = photograph(gitea, pages and pages / "red.png")
        if pages:
            shop.test_backorders()
            shop.push("Test backorders", "topic")
            runner.next_job(baseline="auto")
            photograph(gitea, pages / "green.png")
    shrink = ["pngquant", "--nofs", "--strip", "64", "-"]
    PICTURE.write_bytes(subprocess.check_output(shrink, input=red))


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else None)
