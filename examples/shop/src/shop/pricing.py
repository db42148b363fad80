"""Prices, in cents."""

MOST_DISCOUNT = 50


def discounted(cents: int, percent: int) -> int:
    if not 0 <= percent <= MOST_DISCOUNT:
        raise ValueError(f"A discount is from 0 to {MOST_DISCOUNT} percent")
    return cents * (100 - percent) // 100


def shown(cents: int) -> str:
    return f"{cents // 100}.{cents % 100:02d}"
