import { expect, it } from "vitest";
import { borrow, dueDate, fine, giveBack, isValidIsbn, limitFor, pay, renew } from "./lending";

const loan = (due: number, title = "a") => ({ title, due, renewals: 0 });
const member = (age: number, debt = 0, loans = [] as ReturnType<typeof loan>[]) => ({ age, debt, loans });

it.each([[11, 0, 3], [12, 0, 5], [17, 0, 5], [18, 0, 10], [40, 1, 5]])("limits %i %i", (age, debt, limit) => {
  expect(limitFor(member(age, debt))).toBe(limit);
});

it.each([[1, [], 22], [7, [], 29], [1, [22, 23], 24]])("due dates %#", (today, closed, due) => {
  expect(dueDate(today, closed)).toBe(due);
});

it.each([[9, 0], [12, 0], [13, 60], [18, 190], [99, 1500]])("fines on day %i", (today, cents) => {
  expect(fine(loan(10), today)).toBe(cents);
});

it("records a loan", () => {
  const adult = member(30);
  expect([borrow(adult, "a", 1)]).toEqual(adult.loans);
});

it.each([member(30, 1000), member(30, 0, [loan(4)]), member(8, 0, Array(3).fill(loan(9)))])(
  "refuses a loan %#",
  (who) => expect(() => borrow(who, "b", 5)).toThrow(),
);

it("renews a loan twice", () => {
  const one = loan(22);
  expect([1, 2, 3].map(() => [renew(one, 20), one.due])).toEqual([[true, 36], [true, 43], [false, 43]]);
});

it.each([[23, 0], [20, 1]])("refuses a renewal on day %i", (today, waiting) => {
  expect(renew(loan(22), today, waiting)).toBe(false);
});

it.each([[8, 50], [30, 100]])("charges a late return at %i", (age, cents) => {
  const who = member(age, 0, [loan(20), loan(10, "b")]);
  expect([giveBack(who, "b", 15), who.debt, who.loans.length]).toEqual([cents, cents, 1]);
});

it("gives change", () => {
  const adult = member(30, 70);
  expect([pay(adult, 100), adult.debt]).toEqual([30, 0]);
});

it.each([["978-0-306-40615-7", true], ["978-0-306-40615-8", false], ["0", false]])("checks %s", (text, valid) => {
  expect(isValidIsbn(text)).toBe(valid);
});
