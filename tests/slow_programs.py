"""The programs in diagnosis/slow/, each with one costly mistake. Their labels are model-labelled.

`# ! rule: words` marks the line to report, and `# ! origin` one that the finding must point to. The
cure is at the end: each `# - text` is replaced by the `# + text` below it.
"""

import re
from pathlib import Path

SLOW_PROGRAMS = sorted((Path(__file__).parent / "diagnosis" / "slow").glob("*.py"))
_EDIT = re.compile(r"^# - (.*)\n# \+ (.*)\n", re.MULTILINE)


def cured(source):
    program = _EDIT.sub("", source)
    for old, new in _EDIT.findall(source):
        assert program.count(old) == 1, old
        program = program.replace(old, new.replace("\\n", "\n"))
    return program
