"""An error out of JAX always leaves the learner a line, and something to go on."""

from support import answer


def test_an_error_that_no_rule_knows_shows_the_values_on_its_line(grade):
    body = "jnp.pad(online_q, 1, mode='sideways')"
    verdict = grade(answer(body))
    assert (verdict.status, verdict.findings) == ("failed", ())
    assert verdict.failed_check.excerpt.text.strip() == body
    assert "`online_q` has shape (" in verdict.failed_check.message


def test_a_habit_from_pytorch_gets_its_crime_and_the_jax_spelling(grade):
    body = "jnp.sum((online_q > 0).float(), dim=0)"
    (finding,) = grade(answer(body)).findings
    assert (finding.crime, finding.excerpt.text.strip()) == ("dtypes", body)
    assert "`(online_q > 0).astype(jnp.float32)`" in finding.fix
    assert "`axis=`" in finding.fix


def test_a_habit_that_is_no_crime_gets_the_jax_spelling_too(grade):
    verdict = grade(answer("online_q.abs()"))
    assert verdict.findings == ()
    assert "`jnp.abs(online_q)`" in verdict.failed_check.message
