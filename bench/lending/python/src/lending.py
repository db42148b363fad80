"""A library's lending rules: the module that the benchmark mutates."""

from dataclasses import dataclass, field

LOAN_DAYS = 21
MOST_FINE = 1500


class Refused(Exception):
    pass


@dataclass
class Loan:
    title: str
    due: int
    renewals: int = 0


@dataclass
class Member:
    age: int
    debt: int = 0
    loans: list = field(default_factory=list)


def limit_for(member):
    if member.age < 12:
        return 3
    if member.age < 18 or member.debt > 0:
        return 5
    return 10


def due_date(today, days=LOAN_DAYS, closed=()):
    due = today + days
    while due in closed or due % 7 == 0:
        due += 1
    return due


def fine(loan, today, is_child=False):
    late = today - loan.due
    if late <= 2:
        return 0
    cents = min(late, 7) * 20 + max(late - 7, 0) * 50
    if is_child:
        cents //= 2
    return min(cents, MOST_FINE)


def borrow(member, title, today, closed=()):
    if member.debt >= 1000:
        raise Refused("debt")
    if any(loan.due < today for loan in member.loans):
        raise Refused("overdue")
    if len(member.loans) >= limit_for(member):
        raise Refused("limit")
    loan = Loan(title, due_date(today, closed=closed))
    member.loans.append(loan)
    return loan


def renew(loan, today, waiting=0):
    if waiting > 0 or loan.renewals >= 2:
        return False
    if today > loan.due:
        return False
    loan.renewals += 1
    loan.due = due_date(loan.due, days=LOAN_DAYS - 7 * loan.renewals)
    return True


def give_back(member, title, today):
    for loan in member.loans:
        if loan.title == title:
            member.loans.remove(loan)
            owed = fine(loan, today, is_child=member.age < 12)
            member.debt += owed
            return owed
    raise Refused("unknown")


def pay(member, cents):
    if cents <= 0:
        raise Refused("amount")
    paid = min(cents, member.debt)
    member.debt -= paid
    return cents - paid


def is_valid_isbn(text):
    digits = [int(sign) for sign in text if sign.isdigit()]
    if len(digits) != 13:
        return False
    total = sum(digit * (3 if at % 2 else 1) for at, digit in enumerate(digits))
    return total % 10 == 0
