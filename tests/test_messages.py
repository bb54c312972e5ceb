"""Every pattern in the table still matches what the installed libraries say."""

import pytest
from provoking import error_from

from jaxcrimes._jax_compat.messages import ParsedMessage, all_messages, text_of_error

MESSAGES = all_messages()


@pytest.mark.parametrize("name", MESSAGES)
def test_its_programs_provoke_the_message_and_fill_its_record(name):
    message, records = MESSAGES[name], []
    for program in message.programs:
        error = error_from(program)
        text = " ".join([text_of_error(error), *getattr(error, "__notes__", ())])
        # The shape tracker reads a message as it is, and diagnosis reads it as one line.
        said = list(filter(message.is_in, (text_of_error(error), text, " ".join(text.split()))))
        assert said, f"{program}\nnow says: {text}"
        records += map(message.read, said) if isinstance(message, ParsedMessage) else ()
    for field in message.fields if records else ():
        default = message.record._field_defaults.get(field)
        assert any(getattr(each, field) != default for each in records), f"{field}: {records}"
