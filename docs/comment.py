"""Draw comment.png: the comment on a pull request that drops a guard of the example shop.

The workflow that `init` writes posts it on a real Gitea, as in the end-to-end tests, and Chromium
takes the picture. Run `python -m docs.comment [FOLDER]` from the repository's top. FOLDER gets the
whole page: when red, once amended, and after a further weakening. It needs what `make end-to-end`
needs, Chromium, pngquant and an emoji font.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.browser import chromium
from tests.support.gitea import REPO, Gitea, Shop, gitea_server
from tests.support.gitea_runner import GiteaRunner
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


def remove_the_term(shop: Shop) -> None:
    """Keep the picture to one law. The shop's term covers the same code."""
    manifest = shop.read("laws.yaml")
    shop.edit("laws.yaml", manifest[manifest.index("\nterms:") : manifest.index("\nsuites:")], "")
    shop.edit("laws.yaml", "    terms: [TERM-product]\n", "")
    shop.edit("tests/unit/test_stock.py", ", TERM-product", "")
    shop.edit("tests/unit/test_stock.py", "TERM-product: has", "A product has")


def main(pages: Path | None) -> None:
    engine = built_image()
    with tempfile.TemporaryDirectory() as folder, gitea_server() as gitea:
        gitea.make_public()
        runner = GiteaRunner(gitea, engine, Path(folder), Path(folder))
        shop = Shop(Path(folder, "shop"), gitea)
        remove_the_term(shop)
        base = shop.push("Open the shop")
        runner.next_run()
        shop.drop_the_oversell_guard()
        shop.propose("Take backorders")
        if runner.next_run().status != 1:
            sys.exit("The verdict is not red.")
        red = photograph(gitea, pages and pages / "red.png")
        if pages:
            shop.amend(base)
            shop.push("Amend the law", "topic")
            runner.next_run()
            photograph(gitea, pages / "amended.png")
            shop.allow_empty_orders()
            shop.push("Allow empty orders", "topic")
            runner.next_run()
            photograph(gitea, pages / "red-again.png")
    shrink = ["pngquant", "--nofs", "--strip", "64", "-"]
    PICTURE.write_bytes(subprocess.check_output(shrink, input=red))


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else None)
