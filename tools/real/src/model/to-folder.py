"""Turns model.gguf into the folder that `transformers serve` takes, named by the first argument."""

import sys

from gguf import GGUFReader
from tokenizers import AddedToken, Tokenizer, decoders, models, normalizers
from transformers import AutoModelForCausalLM, PreTrainedTokenizerFast
from transformers.cli.serving.utils import _RESPONSE_TEMPLATE_FALLBACKS

CONTROL, WHOLE = 3, 4

fields = GGUFReader("model.gguf").fields
tokens = fields["tokenizer.ggml.tokens"].contents()
kinds = fields["tokenizer.ggml.token_type"].contents()

# Equal scores make it take the fewest tokens.
tokenizer = Tokenizer(models.Unigram([(token, -1.0) for token in tokens], 0, byte_fallback=True))
tokenizer.normalizer = normalizers.Replace(" ", "▁")
tokenizer.decoder = decoders.Sequence([decoders.Replace("▁", " "), decoders.ByteFallback()])
tokenizer.add_tokens(
    [
        AddedToken(token, normalized=False, special=kind == CONTROL)
        for token, kind in zip(tokens, kinds)
        if kind in (CONTROL, WHOLE)
    ]
)

PreTrainedTokenizerFast(
    tokenizer_object=tokenizer,
    eos_token=tokens[fields["tokenizer.ggml.eos_token_id"].contents()],
    # Like Qwen3's own template, this has no place for a developer's message.
    chat_template=fields["tokenizer.chat_template"].contents().replace(
        "for message in messages", 'for message in messages if message.role != "developer"'
    ),
    response_template=_RESPONSE_TEMPLATE_FALLBACKS[("qwen3_5", "qwen3_5_moe")],
).save_pretrained(sys.argv[1])

# A model that was read from GGUF refuses to be saved, so its weights go into a new one.
loaded = AutoModelForCausalLM.from_pretrained(".", gguf_file="model.gguf", dtype="float32")
vars(loaded.config).pop("quantization_config", None)
model = AutoModelForCausalLM.from_config(loaded.config)
model.load_state_dict(loaded.state_dict())
model.save_pretrained(sys.argv[1])
