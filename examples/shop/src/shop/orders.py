"""Placing an order: stock leaves the database only if the payment goes through."""

from collections.abc import Callable
from sqlite3 import Connection

from shop.stock import Product


def place_order(db: Connection, name: str, quantity: int, pay: Callable[[], None]) -> None:
    with db:
        (stock,) = db.execute("SELECT stock FROM products WHERE name = ?", [name]).fetchone()
        product = Product(name, stock)
        product.reserve(quantity)
        db.execute("UPDATE products SET stock = ? WHERE name = ?", [product.stock, name])
        pay()
