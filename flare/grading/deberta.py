"""DeBERTa projects the same 512 position vectors in every layer of every call.

For a pair of sentences that is more work than the sentences themselves, so do it once.
"""

from typing import Any

import torch


class _RemembersPositions(torch.nn.Module):
    def __init__(self, projection: Any, positions: Any) -> None:
        super().__init__()
        self.projection = projection
        self._address = positions.data_ptr()
        self._projected: Any = None

    def forward(self, inputs: Any) -> Any:
        if inputs.data_ptr() != self._address:
            return self.projection(inputs)
        if self._projected is None:
            self._projected = self.projection(inputs)
        return self._projected


def cache_position_projections(network: Any) -> None:
    if network.config.model_type != "deberta-v2" or not getattr(network.config, "share_att_key", False):
        return
    encoder = network.base_model.encoder
    with torch.inference_mode():
        positions = encoder.get_rel_embedding()
    encoder.get_rel_embedding = lambda: positions
    for layer in encoder.layer:
        attention = layer.attention.self
        attention.query_proj = _RemembersPositions(attention.query_proj, positions)
        attention.key_proj = _RemembersPositions(attention.key_proj, positions)
