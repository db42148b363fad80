import { describe, expect, it } from "vitest";
import { total } from "../src/cart";
import { counters } from "../src/telemetry";

const lines = [{ cents: 250, quantity: 2 }];

describe("LAW-total-non-negative: a voucher", () => {
  it("may pay for the whole cart", () => {
    expect(total(lines, 500)).toBe(0);
  });

  it("may not pay for more", () => {
    expect(() => total(lines, 501)).toThrow(RangeError);
    expect(counters.get("law.total.non_negative.violated_total")).toBe(1);
  });
});
