"""The pretrained sentence encoder, as a part of a network that can be fine-tuned and stored."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel, AutoTokenizer

from procedural.step_model.networks.network import MAX_TEXT_CHARACTERS, by_length


def pretrained(folder: Path) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """The arguments that make a `Transformer` like the one in a folder, and its weights."""
    model = AutoModel.from_pretrained(folder, use_safetensors=True, trust_remote_code=False)
    tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    config = {k: v for k, v in model.config.to_dict().items() if not k.startswith("_")}
    arguments = {"config": config, "tokenizer": json.loads(tokenizer.backend_tokenizer.to_str())}
    return arguments, {f"model.{name}": value for name, value in model.state_dict().items()}


class Transformer(nn.Module):
    def __init__(self, tokens: int, config: dict[str, Any], tokenizer: dict[str, Any]) -> None:
        super().__init__()
        # The choice of an implementation can name code to download, so a file gets no say in it.
        plain = {name: value for name, value in config.items() if "implementation" not in name}
        self.model = AutoModel.from_config(
            AutoConfig.for_model(**plain), trust_remote_code=False, dtype=torch.float32
        )
        self.width: int = self.model.config.hidden_size
        self._tokenizer = Tokenizer.from_str(json.dumps(tokenizer))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(tokens)
        for name, parameter in self.model.named_parameters():
            # Most word vectors would be met too seldom to learn, and the pooler is not used.
            parameter.requires_grad_(not name.startswith(("embeddings.", "pooler.")))

    def forward(self, texts: Sequence[str]) -> tuple[Tensor, Tensor]:
        """The mean of each text's states, which is its sentence vector, and its first state."""
        self.model.eval()  # Dropout is slow on a CPU, and one pass over the data needs none.
        encoded = self._tokenizer.encode_batch([text[:MAX_TEXT_CHARACTERS] for text in texts])
        means, firsts = by_length([text.ids or [0] for text in encoded], self._read).chunk(2, 1)
        return means, firsts

    def _read(self, ids: Tensor, lengths: Tensor) -> Tensor:
        mask = (torch.arange(ids.shape[1]) < lengths[:, None]).to(self.model.device)
        states = self.model(input_ids=ids.to(mask.device), attention_mask=mask).last_hidden_state
        means = (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
        return torch.cat([means, states[:, 0]], 1)
