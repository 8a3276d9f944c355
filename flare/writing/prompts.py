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
            'Emma was written by Jane Austen.\n\nAsk a question to which the answer is "Jane Austen".',
            "Who wrote Emma?",
        ),
    )

    # A search that found nothing relevant.
    keywords: str = "Search keywords for: {query}"
    keywords_examples: Examples = (
        ("Search keywords for: How much do the staff get paid?", "staff salary wages pay"),
        ("Search keywords for: Who thought up the telephone?", "telephone inventor invented patent"),
    )

    # `--method verified` writes each sentence from a note: one or two sentences of a source.
    restate_system: str = (
        "You are an editor. Say the same thing in different, plainer words. "
        "Keep every name and number, and add nothing."
    )
    restate: str = "Source: {note}\nParaphrase:"
    # None opens with a participle: small models imitate that, and then invent an ending.
    # With the default models' tokens they end just past a multiple of 128: vLLM caches only whole blocks.
    restate_examples: Examples = (
        (
            "Source: The Forth Bridge was opened in 1890 and it carries a total of two railway tracks across "
            "the estuary.\nParaphrase:",
            "The Forth Bridge, which opened in 1890, takes two railway tracks over the estuary.",
        ),
        (
            "Source: Basalt is a dark volcanic rock. It makes up more than 90% of the lava on Earth.\n"
            "Paraphrase:",
            "Basalt, a dark volcanic rock, accounts for more than 90% of Earth's lava.",
        ),
        (
            "Source: Penicillin was discovered in 1928 by Alexander Fleming, who at the time was working at "
            "St Mary's Hospital in London.\nParaphrase:",
            "Alexander Fleming discovered penicillin in 1928 while at London's St Mary's Hospital.",
        ),
        (
            "Source: The opera Aida was written by Verdi for Cairo.\nParaphrase:",
            "Verdi composed the opera Aida for Cairo.",
        ),
        (
            "Source: The firm has been the largest employer in Leeds since 1974.\nParaphrase:",
            "Since 1974, the firm has employed more people in Leeds than any other.",
        ),
        (
            "Source: In 1911, Amundsen reached the South Pole, where he is thought to have remained for "
            "three days.\nParaphrase:",
            "Amundsen arrived at the South Pole in 1911 and probably stayed three days.",
        ),
    )
    repair: str = "Source: {note}\nClose paraphrase:"
    # A table's row, such as "Town: Leeds; Mills: 12."
    row: str = "Row: {note}\nAs a sentence:"
    row_examples: Examples = (
        (
            "Row: Product: Kettle; Price: 24 euros; Units sold: 310.\nAs a sentence:",
            "The Kettle has a price of 24 euros, and 310 units were sold.",
        ),
        (
            "Row: River: Rhine; Length (km): 1,230; Mouth: North Sea.\nAs a sentence:",
            "The Rhine is 1,230 km long and has its mouth in the North Sea.",
        ),
    )
    # For notes or reports that are not in English.
    translate: str = "Write this in {language}, as one sentence. Add nothing.\n\n{note}"
    answer: str = "Notes: {note}\nAnswer in one full sentence: {topic}"
    answer_examples: Examples = (
        (
            "Notes: Emma is a novel by Jane Austen. Austen was born in Steventon in 1775.\n"
            "Answer in one full sentence: Where was the author of Emma born?",
            "Jane Austen, the author of Emma, was born in Steventon.",
        ),
        (
            "Notes: The museum is closed on Mondays. Entry costs 12 euros.\n"
            "Answer in one full sentence: Is the museum free?",
            "The museum is not free, as entry costs 12 euros.",
        ),
    )
    heading: str = "{note}\n\nA short heading for this section:"
    heading_examples: Examples = (
        (
            "Curie was born in Warsaw in 1867. She left for Paris to study physics.\n\n"
            "A short heading for this section:",
            "Early life and studies",
        ),
        (
            "Lisbon has mild, rainy winters. Summers are hot and dry.\n\nA short heading for this section:",
            "Climate",
        ),
        (
            "The strike followed a cut in wages. Prices had also risen.\n\nA short heading for this section:",
            "Causes of the strike",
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
