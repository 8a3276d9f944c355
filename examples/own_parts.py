"""FLARE from Python, with your own retriever and prompts, printing each step as it is made."""

import flare

GLOSSARY = {
    "neap tide": "A neap tide is a weak tide that comes when the Sun and the Moon pull at right angles.",
    "spring tide": "A spring tide is a strong tide that comes at new moon and at full moon.",
    "slack water": "Slack water is the short time between two tides when no current runs.",
}


class Glossary:
    """A retriever is anything with this one method."""

    def search(self, query: str, top_k: int) -> list[flare.Passage]:
        wanted = set(query.lower().split())
        ranked = sorted(GLOSSARY, key=lambda term: -len(wanted & set(GLOSSARY[term].lower().split())))
        return [
            flare.Passage(
                id=term, document="glossary", title=term, location=f"glossary:{term}", text=GLOSSARY[term]
            )
            for term in ranked[:top_k]
        ]


def show(step: flare.Step) -> None:
    print(f"{step.number}. draft: {''.join(token.text for token in step.draft).strip()}")
    for search in step.searches:
        print(f"   searched: {search.query}")


if __name__ == "__main__":
    report = flare.write(
        "What is a neap tide?",
        retriever=Glossary(),
        prompts=flare.Prompts(task_with_evidence="Answer from the search results, for a sailor: {topic}"),
        method="flare",
        words=30,
        on_step=show,
    )
    print(f"\n{report.text}\n")
    for source in report.sources:
        print(f"[{source.n}] {source.passage.location}")
