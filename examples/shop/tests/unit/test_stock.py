import pytest
from shop.stock import OutOfStock, Product, oversells


def test_reserving_takes_from_the_stock():
    """TERM-product: has a stock count."""
    tea = Product("tea", stock=5)
    tea.reserve(1)
    assert tea.stock == 4


def test_the_last_one_can_be_sold():
    """LAW-stock-non-negative: zero is allowed."""
    tea = Product("tea", stock=5)
    tea.reserve(5)
    assert tea.stock == 0


def test_one_can_be_sold():
    """LAW-stock-non-negative: the least order."""
    tea = Product("tea", stock=5)
    tea.reserve(1)
    assert tea.stock == 4


def test_an_oversell_is_refused_and_counted():
    """LAW-stock-non-negative: refuses an oversell."""
    tea, before = Product("tea", stock=5), oversells.value
    with pytest.raises(OutOfStock):
        tea.reserve(6)
    assert (tea.stock, oversells.value) == (5, before + 1)


def test_an_empty_order_is_refused():
    """LAW-stock-non-negative, TERM-product: no stock is made by ordering less than one."""
    with pytest.raises(ValueError, match="one or more"):
        Product("tea", stock=5).reserve(0)
