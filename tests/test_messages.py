"""Every pattern in the table still matches what the installed libraries say."""

import pytest
from provoking import error_from

from jaxcrimes._jax_compat.messages import all_messages, text_of_error

MESSAGES = all_messages()


@pytest.mark.parametrize("name", MESSAGES)
def test_its_programs_provoke_the_message(name):
    for program in MESSAGES[name].programs:
        error = error_from(program)
        text = " ".join([text_of_error(error), *getattr(error, "__notes__", ())])
        # The shape tracker reads a message as it is, and diagnosis reads it as one line.
        spellings = text_of_error(error), text, " ".join(text.split())
        assert any(map(MESSAGES[name].search, spellings)), f"{program}\nnow says: {text}"
