import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { checkout } from "../../src/checkout";

// LAW-total-non-negative: holds for a cart that was saved
it("charges what is left after the voucher", async () => {
  const folder = await mkdtemp(join(tmpdir(), "cart-"));
  onTestFinished(() => rm(folder, { recursive: true }));
  await writeFile(join(folder, "cart.json"), '[{"cents": 300, "quantity": 3}]');

  expect(await checkout(join(folder, "cart.json"), 100)).toBe(800);
});
