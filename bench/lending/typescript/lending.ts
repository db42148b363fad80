// A library's lending rules: the module that the benchmark mutates.
const LOAN_DAYS = 21;
const MOST_FINE = 1500;

export type Loan = { title: string; due: number; renewals: number };
export type Member = { age: number; debt: number; loans: Loan[] };

export function limitFor(member: Member) {
  if (member.age < 12) return 3;
  if (member.age < 18 || member.debt > 0) return 5;
  return 10;
}

export function dueDate(today: number, closed: number[] = [], days = LOAN_DAYS) {
  let due = today + days;
  while (closed.includes(due) || due % 7 === 0) due += 1;
  return due;
}

export function fine(loan: Loan, today: number, isChild = false) {
  const late = today - loan.due;
  if (late <= 2) return 0;
  const cents = Math.min(late, 7) * 20 + Math.max(late - 7, 0) * 50;
  return Math.min(isChild ? cents / 2 : cents, MOST_FINE);
}

export function borrow(member: Member, title: string, today: number, closed: number[] = []) {
  if (member.debt >= 1000) throw new Error("debt");
  if (member.loans.some((loan) => loan.due < today)) throw new Error("overdue");
  if (member.loans.length >= limitFor(member)) throw new Error("limit");
  const loan = { title, due: dueDate(today, closed), renewals: 0 };
  member.loans.push(loan);
  return loan;
}

export function renew(loan: Loan, today: number, waiting = 0) {
  if (waiting > 0 || loan.renewals >= 2) return false;
  if (today > loan.due) return false;
  loan.renewals += 1;
  loan.due = dueDate(loan.due, [], LOAN_DAYS - 7 * loan.renewals);
  return true;
}

export function giveBack(member: Member, title: string, today: number) {
  const loan = member.loans.find((one) => one.title === title);
  if (!loan) throw new Error("unknown");
  member.loans = member.loans.filter((one) => one !== loan);
  const owed = fine(loan, today, member.age < 12);
  member.debt += owed;
  return owed;
}

export function pay(member: Member, cents: number) {
  if (cents <= 0) throw new Error("amount");
  const paid = Math.min(cents, member.debt);
  member.debt -= paid;
  return cents - paid;
}

export function isValidIsbn(text: string) {
  const digits = [...text].filter((sign) => sign !== "-").map(Number);
  if (digits.length !== 13) return false;
  const total = digits.reduce((sum, digit, at) => sum + digit * (at % 2 ? 3 : 1), 0);
  return total % 10 === 0;
}
