"""Rows of a table share an answer only if they agree on all that it looked at."""

from evidence_ladder.testcode.answers import Answers


def asked_for(rows, question):
    answers, asked = Answers(), []

    def ask(known):
        asked.append(None)
        return question(known)

    return [answers.of(row, ask) for row in rows], len(asked)


ROWS = [{"fails": fails, "n": n} for fails in (True, False) for n in (True, False)]


def test_rows_that_differ_elsewhere_are_asked_about_once():
    assert asked_for(ROWS, lambda known: known["fails"]) == ([True, True, False, False], 2)


def test_a_value_that_was_missing_matters_too():
    assert asked_for([{"n": True}, ROWS[0]], lambda known: "fails" in known) == ([False, True], 2)


def test_an_answer_that_listed_all_values_is_not_shared():
    rows = [{"n": True}, {"n": True, "m": False}]
    assert asked_for(rows, lambda known: all(known.values())) == ([True, False], 2)
