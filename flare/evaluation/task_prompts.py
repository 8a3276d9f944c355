"""What every method is told for each task. The worked examples come from no data set."""

from flare.evaluation.datasets import Task
from flare.writing.prompts import Examples, Prompts

CONCLUSION = "So the answer is"

_SHORT_ANSWERS = (
    (
        "Where was the author of the novel Frankenstein born?",
        "The novel Frankenstein was written by Mary Shelley. Mary Shelley was born in London. "
        "So the answer is London.",
    ),
    (
        "Which opened first, the Sydney Opera House or Tower Bridge?",
        "The Sydney Opera House opened in 1973. Tower Bridge opened in 1894. 1894 is earlier than 1973. "
        "So the answer is Tower Bridge.",
    ),
    (
        "Are Mount Fuji and Mount Etna in the same country?",
        "Mount Fuji is in Japan. Mount Etna is in Italy. Japan and Italy are different. So the answer is no.",
    ),
    (
        "Which opera has the composer who died later, Tosca or Carmen?",
        "Tosca was composed by Giacomo Puccini. Carmen was composed by Georges Bizet. Giacomo Puccini died "
        "in 1924. Georges Bizet died in 1875. 1924 is later than 1875. So the answer is Tosca.",
    ),
    (
        "Who was the teacher of the founder of the Lyceum?",
        "The Lyceum was founded by Aristotle. The teacher of Aristotle was Plato. So the answer is Plato.",
    ),
    (
        "Did Claude Monet and Edgar Degas have the same profession?",
        "Claude Monet was a painter. Edgar Degas was a painter. Both were painters. So the answer is yes.",
    ),
)
_YES_OR_NO = (
    (
        "Could Mozart have made a telephone call?",
        "Mozart died in 1791. The telephone was patented in 1876. 1791 is before 1876. So the answer is no.",
    ),
    (
        "Would an ice cube melt in a sauna?",
        "Ice melts above 0 degrees Celsius. A sauna is about 80 degrees Celsius. So the answer is yes.",
    ),
    (
        "Can you pay with euros in the city of the Colosseum?",
        "The Colosseum is in Rome, Italy. The currency of Italy is the euro. So the answer is yes.",
    ),
    (
        "Does a spider have fewer legs than an ant?",
        "A spider has eight legs. An ant has six legs. Eight is more than six. So the answer is no.",
    ),
)
_LONG_ANSWERS = (
    (
        "When did the Channel Tunnel open?",
        "The Channel Tunnel was officially opened on 6 May 1994. It opened to freight trains on 1 June 1994. "
        "Its passenger service began on 14 November 1994.",
    ),
    (
        "What is the capital of South Africa?",
        "The executive capital of South Africa is Pretoria. Its legislative capital is Cape Town. "
        "Its judicial capital is Bloemfontein.",
    ),
)


def _asking(system: str, examples: Examples, conclusion: str = "") -> Prompts:
    task = "Question: {topic}"
    turns = tuple((task.format(topic=question), answer) for question, answer in examples)
    return Prompts(system=system, examples=turns, task=task, task_with_evidence=task, conclusion=conclusion)


PROMPTS: dict[Task, Prompts] = {
    "short-answer": _asking(
        "Answer the question step by step, one fact a sentence, using the search results if there are any. "
        f'End with "{CONCLUSION}" and a short answer.',
        _SHORT_ANSWERS,
        CONCLUSION,
    ),
    "yes-no": _asking(
        "Answer the question step by step, one fact a sentence, using the search results if there are any. "
        f'End with "{CONCLUSION} yes" or "{CONCLUSION} no".',
        _YES_OR_NO,
        CONCLUSION,
    ),
    "long-answer": _asking(
        "The question can be read in several ways. Answer each of them in a sentence, with names and dates, "
        "using the search results if there are any.",
        _LONG_ANSWERS,
    ),
    "reports": Prompts(),
}
# For reasoning, a limit; otherwise the length to aim for.
WORDS: dict[Task, int] = {"short-answer": 150, "yes-no": 150, "long-answer": 100, "reports": 250}
