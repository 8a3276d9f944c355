"""One module for each method."""

from importlib import import_module

from flare.writing.job import Job
from flare.writing.method import Method
from flare.writing.tools import Tools

_CLASSES = {
    "none": "baselines.NoSearch",
    "once": "baselines.SearchOnce",
    "flare": "flare.Flare",
    "previous-sentence": "previous.PreviousSentence",
    "previous-window": "previous.PreviousWindow",
    "flare-instruct": "instruct.FlareInstruct",
    "self-rag": "self_rag.SelfRag",
    "crag": "crag.Crag",
    "verified": "verified.Verified",
}
_VERIFIED_REASONING = "reasoned.Reasoned"


def method_for(job: Job, tools: Tools) -> Method:
    reasons = job.settings.method == "verified" and job.prompts.conclusion
    module, name = (_VERIFIED_REASONING if reasons else _CLASSES[job.settings.method]).split(".")
    method: Method = getattr(import_module(f"{__name__}.{module}"), name)(job, tools)
    return method
