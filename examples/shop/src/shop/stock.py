"""Products and their stock."""

from dataclasses import dataclass

from shop.telemetry import Counter

oversells = Counter("law.stock.non_negative.violated_total")


class OutOfStock(Exception):
    pass


@dataclass
class Product:
    name: str
    stock: int

    def reserve(self, quantity: int) -> None:
        if quantity < 1:
            raise ValueError("A quantity is one or more")
        if quantity > self.stock:
            oversells.increment()
            raise OutOfStock(self.name)
        self.stock -= quantity
