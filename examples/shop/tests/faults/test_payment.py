from unittest.mock import Mock

import pytest
from shop.orders import place_order


def test_a_payment_that_times_out_takes_no_stock(db):
    """LAW-stock-non-negative: holds when the payment service is down."""
    with pytest.raises(TimeoutError):
        place_order(db, "tea", 2, Mock(side_effect=TimeoutError))
    assert db.execute("SELECT stock FROM products").fetchone() == (5,)
