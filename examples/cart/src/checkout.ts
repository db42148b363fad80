import { readFile } from "node:fs/promises";
import { total } from "./cart";

export async function checkout(savedCart: string, voucher: number): Promise<number> {
  return total(JSON.parse(await readFile(savedCart, "utf8")), voucher);
}
