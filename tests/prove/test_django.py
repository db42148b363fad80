"""Under Django's own runner, one database serves many mutants."""

import pytest

from tests.support.proving import prove

pytest.importorskip("django")

FILES = {
    "laws.yaml": "laws: {LAW-left: {severity: S1, files: [shop/stock.py], tests: [shop/tests.py]}}",
    "manage.py": """
        import os, sys
        from django.core.management import execute_from_command_line
        os.environ.setdefault("DJANGO_SETTINGS_MODULE", "shop.settings")
        with open(os.environ["STARTS"], "a") as log:
            log.write("x")
        execute_from_command_line(sys.argv)
    """,
    "shop/__init__.py": "",
    "shop/settings.py": """
        INSTALLED_APPS = ["shop"]
        DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}}
    """,
    "shop/models.py": """
        from django.db import models
        class Item(models.Model):
            id = models.AutoField(primary_key=True)
            stock = models.IntegerField()
    """,
    "shop/stock.py": """
        def reserve(item, amount):
            if amount > item.stock:
                raise ValueError
            item.stock = item.stock - amount
            item.save()
    """,
    "shop/tests.py": """
        from django.test import TestCase
        from shop.models import Item
        from shop.stock import reserve

        class Stock(TestCase):
            def test_reserves_all_and_no_more(self):
                item = Item.objects.create(stock=5)
                self.assertRaises(ValueError, reserve, item, 6)
                reserve(item, 5)
                self.assertEqual(Item.objects.get().stock, 0)
    """,
}


def test_mutants_share_a_start_and_a_lost_one_is_found(project, monkeypatch, tmp_path):
    monkeypatch.setenv("STARTS", str(tmp_path / "starts"))
    for path, text in FILES.items():
        project.write(path, text)
    project.commit()
    figures = prove(project, "mutants").law()["figures"]
    assert figures["killed"] == figures["mutants"] > len((tmp_path / "starts").read_text())
    project.edit("shop/tests.py", "Item.objects.get()", "item")
    (finding,) = prove(project, "mutants", "--base", "main").findings
    assert (finding["rule"], finding["line"]) == ("test-weakened", 5)
