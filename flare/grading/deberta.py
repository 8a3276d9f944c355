"""Short cuts for DeBERTa that leave its scores as they are.

It projects the same 512 position vectors in every layer of every call, and scores each token on them all.
For a pair of sentences that is more work than the sentences themselves.
"""

from typing import Any

import torch


class _Positions:
    """The vectors of the relative positions that the call in hand can need."""

    def __init__(self, encoder: Any) -> None:
        with torch.inference_mode():
            self.every = encoder.get_rel_embedding()
        self.rows = slice(None)
        self._attentions = [layer.attention.self for layer in encoder.layer]
        self._middle = self._attentions[0].pos_ebd_size

    def narrow(self, _: Any, inputs: tuple[Any, ...]) -> None:
        span = min(inputs[0].shape[1], self._middle)
        self.rows = slice(self._middle - span, self._middle + span)
        for attention in self._attentions:
            attention.pos_ebd_size = span

    def current(self) -> Any:
        return self.every[self.rows]


class _RemembersPositions(torch.nn.Module):
    def __init__(self, projection: Any, positions: _Positions) -> None:
        super().__init__()
        self.projection = projection
        self._positions = positions
        with torch.inference_mode():
            self._projected = projection(positions.every[None])

    def forward(self, inputs: Any) -> Any:
        if inputs.data_ptr() == self._positions.current().data_ptr():
            return self._projected[:, self._positions.rows]
        return self.projection(inputs)


def spare_position_work(network: Any) -> None:
    if network.config.model_type != "deberta-v2" or not getattr(network.config, "share_att_key", False):
        return
    encoder = network.base_model.encoder
    positions = _Positions(encoder)
    encoder.get_rel_embedding = positions.current
    encoder.register_forward_pre_hook(positions.narrow)
    for layer in encoder.layer:
        attention = layer.attention.self
        attention.query_proj = _RemembersPositions(attention.query_proj, positions)
        attention.key_proj = _RemembersPositions(attention.key_proj, positions)


def in_float32(network: Any) -> Any:
    """DeBERTa's table of words is half of it. Left as it is on disk, only the rows in use take memory."""
    if network.config.model_type != "deberta-v2":
        return network.float()
    table = network.get_input_embeddings()
    stored, table.weight.data = table.weight.data, table.weight.data[:0]
    network.float()
    table.weight.data = stored
    table.register_forward_hook(lambda _table, _ids, rows: rows.float())
    return network
