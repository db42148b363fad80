import sqlite3
from contextlib import closing

import pytest


@pytest.fixture
def db():
    with closing(sqlite3.connect(":memory:")) as db:
        db.executescript("""
            CREATE TABLE products (name TEXT PRIMARY KEY, stock INTEGER);
            INSERT INTO products VALUES ('tea', 5);
        """)
        yield db
