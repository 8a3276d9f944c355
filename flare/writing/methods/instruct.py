"""FLARE-instruct: the model asks for a search by writing [Search(query)]."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from flare.records import Generation, Message, Passage, Request, Search
from flare.writing.method import Draft
from flare.writing.methods.piecewise import Piecewise, joined, text_of, up_to, written
from flare.writing.prompts import conversation

ENCOURAGED = {"[": 2.0, " [": 2.0}
BANNED = {"[": -100.0, " [": -100.0}
# With "[" banned after each search, or the model would ask again at once.
QUIET_TOKENS = 5
MOST_SEARCHES_IN_A_SENTENCE = 3

INSTRUCTION = "Before each fact, look it up by writing [Search(a few words)]."
SEARCH_EXAMPLES = (
    (
        "Tell me about the axolotl.",
        "[Search(axolotl)] The axolotl is a salamander that keeps its gills as an adult. "
        "[Search(axolotl habitat)] It is native to Lake Xochimilco.",
    ),
    (
        "Who designed the tallest building in Dubai?",
        "[Search(tallest building in Dubai)] The tallest building in Dubai is the Burj Khalifa. "
        "[Search(Burj Khalifa architect)] It was designed by Adrian Smith.",
    ),
    (
        "Why does bread rise?",
        "[Search(yeast in bread)] Yeast turns sugar into carbon dioxide. "
        "[Search(gluten traps gas)] Gluten traps the gas, so the dough swells.",
    ),
)
_MARKER = re.compile(r" *\[\s*search\b[\s:(]*(.*?)\)?\s*(?:\]|$)", re.IGNORECASE | re.DOTALL)


class FlareInstruct(Piecewise):
    def draft(self) -> Draft:
        searches: list[Search] = []
        sentence = Generation((), "length")
        while sentence.finish == "length":
            begun, passages = sentence.tokens, self.newest(searches)
            if len(searches) >= MOST_SEARCHES_IN_A_SENTENCE:
                return written(joined(begun, self.write(passages, begun=begun, bias=BANNED)), searches)
            piece = self.write(passages, begun=begun, bias=ENCOURAGED, stop=(")]",))
            if not (marker := _MARKER.search(piece.text)):
                return written(joined(begun, piece), searches)
            sentence = joined(begun, Generation(up_to(piece.tokens, marker.start()), "length"))
            query = marker.group(1).strip("\"' ") or text_of(sentence.tokens).strip() or self.job.topic
            searches.append(self.tools.search(query, self.top_k))
            if sentence.finish == "length":
                begun = sentence.tokens
                quiet = self.write(self.newest(searches), begun=begun, bias=BANNED, max_tokens=QUIET_TOKENS)
                sentence = joined(begun, quiet)
        return written(sentence, searches)

    def request(self, passages: Sequence[Passage], **changes: Any) -> Request:
        """As in the paper, one set of examples teaches searching, another the task, and none both."""
        request = super().request(passages, **changes)
        system = "".join(message.content for message in request.messages if message.role == "system")
        *examples, asked = (message for message in request.messages if message.role != "system")
        searching = conversation(f"{system} {INSTRUCTION}".strip(), SEARCH_EXAMPLES, "")[:-1]
        last = Message("user", f"{asked.content}\n{INSTRUCTION}")
        return replace(request, messages=(*searching, *examples, last))
