import pytest
from lending import (
    Loan,
    Member,
    Refused,
    borrow,
    due_date,
    fine,
    give_back,
    is_valid_isbn,
    limit_for,
    pay,
    renew,
)


@pytest.mark.parametrize(
    ("age", "debt", "limit"), [(11, 0, 3), (12, 0, 5), (17, 0, 5), (18, 0, 10), (40, 1, 5)]
)
def test_limits(age, debt, limit):
    assert limit_for(Member(age, debt)) == limit


@pytest.mark.parametrize(("today", "closed", "due"), [(1, (), 22), (7, (), 29), (1, (22, 23), 24)])
def test_due_dates(today, closed, due):
    assert due_date(today, closed=closed) == due


@pytest.mark.parametrize(("today", "cents"), [(9, 0), (12, 0), (13, 60), (18, 190), (99, 1500)])
def test_fines(today, cents):
    assert fine(Loan("a", 10), today) == cents


def test_a_loan_is_recorded():
    member = Member(30)
    assert [borrow(member, "a", 1)] == member.loans


@pytest.mark.parametrize(
    "member", [Member(30, 1000), Member(30, 0, [Loan("a", 4)]), Member(8, 0, [Loan("a", 9)] * 3)]
)
def test_a_loan_is_refused(member):
    with pytest.raises(Refused):
        borrow(member, "b", 5)


def test_a_loan_is_renewed_twice():
    loan = Loan("a", 22)
    assert [(renew(loan, 20), loan.due) for _ in range(3)] == [(True, 36), (True, 43), (False, 43)]


@pytest.mark.parametrize(("today", "waiting"), [(23, 0), (20, 1)])
def test_a_renewal_is_refused(today, waiting):
    assert renew(Loan("a", 22), today, waiting) is False


@pytest.mark.parametrize(("age", "cents"), [(8, 50), (30, 100)])
def test_a_late_return_is_owed_for(age, cents):
    member = Member(age, 0, [Loan("a", 20), Loan("b", 10)])
    assert (give_back(member, "b", 15), member.debt, len(member.loans)) == (cents, cents, 1)


def test_paying_gives_change():
    member = Member(30, 70)
    assert (pay(member, 100), member.debt) == (30, 0)


@pytest.mark.parametrize(
    ("text", "valid"), [("978-0-306-40615-7", True), ("978-0-306-40615-8", False), ("0", False)]
)
def test_isbns(text, valid):
    assert is_valid_isbn(text) is valid
