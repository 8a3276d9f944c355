"""Runs one FlareChain, in LangChain's own environment, for langchain_peer.py.

A line of JSON on stdin gives the job. Each search goes out on stdout and its passages come back on stdin.
"""

import json
import sys
import time

from langchain_classic.chains import FlareChain
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from langchain_openai import ChatOpenAI


class SharedIndex(BaseRetriever):
    def _get_relevant_documents(self, query, *, run_manager):
        print(json.dumps({"query": query}), flush=True)
        return [Document(text) for text in json.loads(sys.stdin.readline())]


class Meter(BaseCallbackHandler):
    def __init__(self):
        self.calls = []

    def on_llm_end(self, response, **_):
        usage = response.generations[0][0].message.usage_metadata
        cached = usage.get("input_token_details", {}).get("cache_read") or 0
        self.calls.append((1, usage["input_tokens"], cached, usage["output_tokens"]))


def main():
    job = json.loads(sys.stdin.readline())
    model = ChatOpenAI(
        base_url=job["server"],
        api_key="none",
        model=job["model"],
        logprobs=True,
        temperature=0,
        max_completion_tokens=job["tokens"],
        timeout=1800,
    )
    chain = FlareChain.from_llm(
        model, retriever=SharedIndex(), min_prob=job["min_prob"], max_iter=job["rounds"]
    )
    meter, started = Meter(), time.perf_counter()
    try:
        outcome = {"text": chain.invoke({"user_input": job["task"]}, {"callbacks": [meter]})["response"]}
    except Exception as error:  # Such as a context overflow: the chain does not limit its passages.
        outcome = {"text": "", "error": str(error)}
    usage = [sum(column) for column in zip(*meter.calls, strict=True)]
    print(json.dumps(outcome | {"usage": usage, "seconds": time.perf_counter() - started}), flush=True)


if __name__ == "__main__":
    main()
