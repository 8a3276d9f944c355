"""Everything that the model is told. Pass `Prompts(...)` to `flare.write` to replace any of it."""

from collections.abc import Sequence
from dataclasses import dataclass

from flare.errors import InputError
from flare.records import Message, Passage

Examples = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Prompts:
    """Templates for `str.format`. Examples are (user, assistant) turns that come before the real one."""

    # Methods that continue one long reply.
    system: str = "You write clear, factual reports in plain prose, without lists or headings."
    examples: Examples = ()
    evidence: str = "Search results:\n{passages}\n\n"
    task: str = "Write a report of about {words} words on: {topic}"
    task_with_evidence: str = (
        "Using only the search results, write a report of about {words} words on: {topic}"
    )
    # If set, the reply ends with a sentence that starts so, as in "So the answer is".
    conclusion: str = ""

    # `--query question`
    question: str = '{sentence}\n\nAsk a question to which the answer is "{span}".'
    question_examples: Examples = (
        (
            'The Eiffel Tower was finished in 1889.\n\nAsk a question to which the answer is "1889".',
            "When was the Eiffel Tower finished?",
        ),
        (
            'Moby-Dick was written by Herman Melville.\n\nAsk a question to which the answer is "Herman Melville".',
            "Who wrote Moby-Dick?",
        ),
    )


def fill(template: str, **values: object) -> str:
    try:
        return template.format(**values)
    except (KeyError, IndexError, ValueError) as error:
        raise InputError(
            f"The prompt {template!r} cannot be filled ({error}). It may use: {', '.join(values)}."
        ) from error


def conversation(system: str, examples: Examples, user: str) -> tuple[Message, ...]:
    """The part that never changes comes first, where the prefix cache can keep it."""
    messages = [Message("system", system)] if system else []
    for asked, answered in examples:
        messages += [Message("user", asked), Message("assistant", answered)]
    return (*messages, Message("user", user))


def listed(passages: Sequence[Passage]) -> str:
    """Unnumbered, so that the model has no citation marks to imitate."""
    return "\n".join(f"- {passage.title}: {' '.join(passage.text.split())}" for passage in passages)
