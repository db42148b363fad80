import pytest
from shop.pricing import discounted, shown


@pytest.mark.parametrize(("percent", "price"), [(0, 999), (10, 899), (50, 499)])
def test_law_discount_capped_allows_up_to_half(percent, price):
    assert discounted(999, percent) == price


@pytest.mark.parametrize("percent", [-1, 51])
def test_law_discount_capped_refuses_more(percent):
    with pytest.raises(ValueError, match="from 0 to 50"):
        discounted(999, percent)


def test_a_price_has_two_decimals():
    """LAW-price-readable: pads the cents."""
    assert shown(1205) == "12.05"
