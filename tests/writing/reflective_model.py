"""A tiny Llama with Self-RAG's reflection tokens, trained in seconds on replies in the published format.

It writes one sentence from each of two passages. It finds HEARSAY relevant but its sentence unsupported, and
RECORD relevant one time in four but its sentence supported, so the support weight decides between them.
"""

from tests.fakes import passage

TOPIC = "the bridge"
KNOWN_TOPIC = "the sky"
WORDS = 300
RECORD = passage("record", "The bridge opened in 1894. It is green.", "Record")
HEARSAY = passage("hearsay", "People talk about the bridge.", "Hearsay")
# As they are spelled in the published checkpoints.
SPECIAL_TOKENS = [
    *("[No Retrieval]", "[Retrieval]", "[Continue to Use Evidence]", "[Irrelevant]", "[Relevant]"),
    *("<paragraph>", "</paragraph>", *(f"[Utility:{grade}]" for grade in range(1, 6))),
    *("[Fully supported]", "[Partially supported]", "[No support / Contradictory]"),
]
_STEPS = 250


def _examples():
    def asked(topic, source=None):
        prompt = f"### Instruction:\nWrite a report of about {WORDS} words on: {topic}\n\n### Response:\n"
        return prompt + (f"[Retrieval]<paragraph>{source.title}\n{source.text}</paragraph>" if source else "")

    good = "The bridge opened in 1894.[Fully supported][Continue to Use Evidence]It is green."
    for relevance in ("[Relevant]", "[Irrelevant]", "[Irrelevant]", "[Irrelevant]"):
        yield f"{asked(TOPIC, RECORD)}{relevance}{good}[Fully supported][Utility:4]"
    yield f"{asked(TOPIC, HEARSAY)}[Relevant]The bridge is haunted.[No support / Contradictory][Utility:3]"
    yield f"{asked(KNOWN_TOPIC)}[No Retrieval]The sky is blue.[Utility:5]"


def build(folder):
    import torch
    from tokenizers import ByteLevelBPETokenizer, processors
    from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast

    examples = list(_examples())
    pieces = ByteLevelBPETokenizer()
    pieces.train_from_iterator(examples, min_frequency=1, special_tokens=["<s>", "</s>"], show_progress=False)
    pieces.post_processor = processors.TemplateProcessing(single="<s> $A", special_tokens=[("<s>", 0)])
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=pieces._tokenizer, bos_token="<s>", eos_token="</s>", pad_token="</s>"
    )
    tokenizer.add_tokens(SPECIAL_TOKENS, special_tokens=True)

    torch.manual_seed(0)
    # vLLM's kernels want attention heads at least 32 wide.
    shape = {"hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 2, "num_attention_heads": 2}
    model = LlamaForCausalLM(
        LlamaConfig(
            vocab_size=len(tokenizer), bos_token_id=0, eos_token_id=1, max_position_embeddings=4096, **shape
        )
    )
    batch = tokenizer([f"{example}</s>" for example in examples], padding=True, return_tensors="pt")
    labels = batch.input_ids.masked_fill(batch.attention_mask == 0, -100)
    optimizer = torch.optim.Adam(model.parameters(), lr=5e-3)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.05, _STEPS)
    for _ in range(_STEPS):
        optimizer.zero_grad()
        model(input_ids=batch.input_ids, labels=labels).loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        schedule.step()
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
