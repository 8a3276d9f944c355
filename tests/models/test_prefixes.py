import torch
from hypothesis import given
from hypothesis import strategies as st

from flare.models.network import with_room
from flare.models.prefixes import PrefixCache


class SummingNetwork:
    """Each state depends on every token before it, so one wrongly reused state shows in the result."""

    rewinds = True

    def __init__(self):
        self.buffer = torch.empty(1, 1, 0, 1, dtype=torch.int64)

    def states(self, length):
        self.buffer = with_room(self.buffer, length)
        return [self.buffer]

    def forward(self, ids, start, keep):
        states = self.states(start + len(ids))[0].numpy().reshape(-1)
        for position, token in enumerate(ids, start):
            states[position] = (states[:position].sum() * 31 + token) % 1_000_003
        return states[position]


def run(cache, prompt):
    cached = cache.resume(prompt)
    return cached, cache.extend(prompt[cached:], 1)


def test_several_prompts_stay_cached():
    cache = PrefixCache(SummingNetwork(), 10_000)
    head = [1] * 30
    prompts = [head + [2] * 20, head + [3] * 20, [4] * 40]
    assert [run(cache, prompt)[0] for prompt in prompts * 2] == [0, 30, 0, 49, 49, 39]


def test_the_least_recently_used_prompt_goes_first():
    cache = PrefixCache(SummingNetwork(), budget=3 * 20 * 8)
    assert [run(cache, [token] * 20)[0] for token in (1, 2, 3, 1, 4, 5, 1, 2)] == [0, 0, 0, 19, 0, 0, 19, 0]


runs = st.lists(st.tuples(st.integers(1, 2), st.sampled_from([1, 17, 40, 300])), min_size=1, max_size=3)


@given(st.lists(runs, max_size=10), st.sampled_from([0, 200, 600, 100_000]))
def test_reuse_never_changes_a_result_and_stays_within_its_budget(shapes, budget):
    cache = PrefixCache(SummingNetwork(), budget)
    for shape in shapes:
        prompt = [token for token, count in shape for _ in range(count)]
        assert run(cache, prompt)[1] == SummingNetwork().forward(prompt, 0, 1)
        assert sum(branch.size for branch in cache._branches) <= budget
