from unittest.mock import Mock

from shop.orders import place_order


def test_an_order_is_paid_and_leaves_the_stock(db):
    """LAW-stock-non-negative: holds in the database."""
    pay = Mock()
    place_order(db, "tea", 5, pay)
    assert db.execute("SELECT stock FROM products").fetchone() == (0,)
    pay.assert_called_once()
