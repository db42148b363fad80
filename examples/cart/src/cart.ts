import { increment } from "./telemetry";
import type { Line } from "./types";

export function total(lines: Line[], voucher: number): number {
  const sum = lines.reduce((cents, line) => cents + line.cents * line.quantity, 0);
  if (voucher > sum) {
    increment("law.total.non_negative.violated_total");
    throw new RangeError("The voucher is worth more than the cart");
  }
  return sum - voucher;
}
