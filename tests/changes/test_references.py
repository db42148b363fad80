"""Which changed methods a law's code refers to, where several classes have one of that name."""

import pytest

from evidence_ladder.change.references import References, Target
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.snapshot import Snapshot


def python(head="Image(View)", call="super().check()", other="Post(View)", more=""):
    text = f"class {other}:\n    def check(self):\n        pass\n\n"
    return "views.py", f"{text}class {head}:\n    def check(self):\n        {call}\n\n{more}"


def braces(path, head, call, kind=""):
    text = f"class Post {{\n  {kind}check() {{}}\n}}\n"
    return path, f"{text}class {head} {{\n  {kind}check() {{ {call}; }}\n}}\n"


def ruby(line):
    text = "module Post\n  def check\n  end\nend\n"
    return "views.rb", f"{text}class Image\n  {line}\n  def check\n    super\n  end\nend\n"


def refers(folder, files, path, changed):
    for name, text in files.items():
        (folder / name).write_text(text)
    snapshot = Snapshot(WorkTree(str(folder)))
    references = References(snapshot, [Target.of(changed, "Post.check")])
    return bool(references.within(path, snapshot.file(path).symbols["Image.check"]))


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        (python(), False),
        (python(call="pass"), False),
        (python(call="self.check()"), False),
        (python(call="super(Image, self).check()"), False),
        (python(call="self.post.check()"), True),
        (python(call="load().check()"), True),
        (python(call="Post.check(self)"), True),
        (python(head="Image(Post)"), True),
        (python(head="Image(Middle)", more="class Middle(Post):\n    pass\n"), True),
        (python(other="Post(Image)", call="self.check()"), True),
        (python(more="class Both(Image, Post):\n    def get(self):\n        pass\n"), True),
        (python(more="class Both(Image, Post):\n    pass\n"), True),
        (braces("views.ts", "Image extends View", "super.check()"), False),
        (braces("views.ts", "Image extends Post", "super.check()"), True),
        (braces("views.ts", "Image", "other.#check()"), True),
        (braces("views.ts", "Image", "this.post?.check()"), True),
        (braces("Views.java", "Image", "check()", "void "), False),
        (braces("Views.java", "Image extends Post", "super.check()", "void "), True),
        (ruby("include Other"), False),
        (ruby("include Post"), True),
    ],
)
def test_a_method_of_the_own_object_is_not_that_of_an_unrelated_class(tmp_path, file, expected):
    path, text = file
    assert refers(tmp_path, {path: text}, path, path) is expected


@pytest.mark.parametrize(("base", "expected"), [("Post", True), ("Plain", False)])
def test_a_base_is_followed_into_another_file(tmp_path, base, expected):
    files = {
        "posts.py": "class Post:\n    def check(self):\n        pass\nclass Plain:\n    pass\n",
        "images.py": f"from posts import {base}\n"
        f"class Image({base}):\n    def check(self):\n        super().check()\n",
    }
    assert refers(tmp_path, files, "images.py", "posts.py") is expected
