version: 1
reports:
  junit: [reports/junit.xml]
  coverage: [reports/coverage.xml]
laws:
  LAW-stock-non-negative:
    severity: S0
    statement: Stock is never below zero
    owner: shop/inventory
    files: [src/shop/stock.py::Product.reserve, src/shop/orders.py]
    terms: [TERM-product]
    telemetry: law.stock.non_negative.violated_total
  LAW-discount-capped:
    severity: S1
    statement: A discount takes off half the price at most
    owner: shop/pricing
    files: [src/shop/pricing.py::discounted]
  LAW-price-readable:
    severity: S2
    statement: A price is shown with two decimals
    files: [src/shop/pricing.py::shown]
terms:
  TERM-product:
    statement: A thing with a name and a stock count
    files: [src/shop/stock.py::Product]
suites:
  unit: {runner: pytest, paths: [tests/unit], safe: true}
  integration: {runner: pytest, paths: [tests/integration], safe: true}
  faults: {runner: pytest, paths: [tests/faults], safe: true}
