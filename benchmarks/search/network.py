"""The embedding model in PyTorch, with a low-rank change to each matrix as what is trained.

It starts from the very weights that the product loads, so what it learns allows for their rounding.
"""

from collections.abc import Sequence

import numpy as np
import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional

from indexes.adapter import Adapter, Factor, MatrixChange
from indexes.encoder import DIMENSIONS

RANK = 32
_LAYERS, _HEADS = 6, 12
_DROPOUT = 0.1
# Where the processor lacks bfloat16, PyTorch imitates it, some fifty times slower than float32.
_HAS_BFLOAT16 = any(map(torch.cpu.get_capabilities().get, ("avx512_bf16", "amx_bf16", "bf16")))
_FAST = torch.bfloat16 if _HAS_BFLOAT16 else torch.float32


class _File:
    """The tensors of an ONNX file, and where in it they lie."""

    def __init__(self, content: bytes) -> None:
        self._content = content
        graph = onnx.load_from_string(content).graph
        self.tensors = {each.name: onnx.numpy_helper.to_array(each) for each in graph.initializer}
        # A matrix has only a number, so it is found through the step that multiplies by it.
        self.matrix_names = {
            node.name.strip("/").removesuffix("/MatMul_quant").replace("/", "."): node.input[1]
            for node in graph.node
            if node.op_type == "MatMulInteger"
        }

    def place(self, name: str) -> int:
        values = self.tensors[name].tobytes()
        assert self._content.count(values) == 1
        return self._content.index(values)

    def dequantized(self, name: str) -> Tensor:
        parts = ("quantized", "zero_point", "scale")
        values, zero, scale = (self.tensors[f"{name}_{part}"].astype("f") for part in parts)
        return torch.from_numpy((values - zero) * scale)


class _Vector(nn.Module):
    """A bias or a gain, which is small enough to train whole."""

    def __init__(self, file: _File, name: str) -> None:
        super().__init__()
        self.place = file.place(name)
        self.values = nn.Parameter(torch.tensor(file.tensors[name]))


class _Linear(nn.Module):
    def __init__(self, file: _File, name: str) -> None:
        super().__init__()
        matrix = file.matrix_names[name].removesuffix("_quantized")
        self.places = file.place(f"{matrix}_quantized"), file.place(f"{matrix}_scale")
        self.frozen = file.dequantized(matrix).to(_FAST)
        rows, columns = self.frozen.shape
        self.inputs = nn.Parameter(torch.randn(RANK, rows) / rows**0.5)
        self.outputs = nn.Parameter(torch.zeros(RANK, columns))
        self.bias = _Vector(file, f"{name}.bias")

    def forward(self, states: Tensor) -> Tensor:
        states = states.to(_FAST)
        whole = torch.addmm(self.bias.values.to(_FAST), states, self.frozen)
        return whole.addmm_(states @ self.inputs.to(_FAST).T, self.outputs.to(_FAST))

    def change(self) -> MatrixChange:
        factors = (Factor.of(each.detach().numpy()) for each in (self.inputs, self.outputs))
        return MatrixChange(*self.places, *factors)


class _Norm(nn.Module):
    def __init__(self, file: _File, name: str) -> None:
        super().__init__()
        self.gain = _Vector(file, f"{name}.LayerNorm.weight")
        self.bias = _Vector(file, f"{name}.LayerNorm.bias")

    def forward(self, states: Tensor) -> Tensor:
        return functional.layer_norm(
            states, (DIMENSIONS,), self.gain.values, self.bias.values, 1e-12
        )


class _Layer(nn.Module):
    def __init__(self, file: _File, name: str) -> None:
        super().__init__()
        self.projections = nn.ModuleList(
            _Linear(file, f"{name}.attention.self.{part}") for part in ("query", "key", "value")
        )
        self.attended = _Linear(file, f"{name}.attention.output.dense")
        self.first_norm = _Norm(file, f"{name}.attention.output")
        self.widen = _Linear(file, f"{name}.intermediate.dense")
        self.narrow = _Linear(file, f"{name}.output.dense")
        self.second_norm = _Norm(file, f"{name}.output")

    def forward(self, states: Tensor, is_token: Tensor) -> Tensor:
        rounded, shape = states.to(_FAST), (*is_token.shape, _HEADS, -1)
        query, key, value = (
            project(rounded).view(shape).transpose(1, 2).float() for project in self.projections
        )
        # PyTorch's own attention is several times slower to train on a CPU.
        scores = query @ key.mT / query.shape[-1] ** 0.5
        attention = scores.masked_fill(~is_token[:, None, None], -1e4).softmax(-1) @ value
        attended = self.attended(attention.transpose(1, 2).reshape(states.shape))
        states = self.first_norm(states + attended)
        return self.second_norm(states + self.narrow(functional.gelu(self.widen(states))))


class Network(nn.Module):
    def __init__(self, content: bytes) -> None:
        super().__init__()
        file = _File(content)
        self._words, positions, kinds = (
            file.dequantized(f"embeddings.{name}_embeddings.weight")
            for name in ("word", "position", "token_type")
        )
        self._positions = positions + kinds[0]
        self.norm = _Norm(file, "embeddings")
        self.layers = nn.ModuleList(_Layer(file, f"encoder.layer.{n}") for n in range(_LAYERS))

    def forward(self, texts: Sequence[list[int]], group_size: int = 16) -> Tensor:
        """A unit vector for each list of tokens. Those of like length run together."""
        order = np.argsort([len(tokens) for tokens in texts])
        groups = np.array_split(order, max(round(len(order) / group_size), 1))
        vectors = torch.cat([self._embed([texts[at] for at in group]) for group in groups])
        return vectors[order.argsort()]

    def adapter(self) -> Adapter:
        parts = list(self.modules())
        vectors = (part for part in parts if isinstance(part, _Vector))
        return Adapter(
            [part.change() for part in parts if isinstance(part, _Linear)],
            {vector.place: vector.values.detach().numpy().tobytes() for vector in vectors},
        )

    def resume(self, adapter: Adapter) -> None:
        parts = list(self.modules())
        linears = (part for part in parts if isinstance(part, _Linear))
        for linear, change in zip(linears, adapter.matrices, strict=True):
            linear.inputs.data = torch.tensor(change.inputs.matrix())
            linear.outputs.data = torch.tensor(change.outputs.matrix())
        for part in parts:
            if isinstance(part, _Vector):
                part.values.data = torch.tensor(np.frombuffer(adapter.replaced[part.place], "f"))

    def _embed(self, texts: list[list[int]]) -> Tensor:
        tokens = nn.utils.rnn.pad_sequence(list(map(torch.tensor, texts)), batch_first=True)
        is_token = tokens > 0
        states = self.norm(self._words[tokens] + self._positions[: tokens.shape[1]])
        states = functional.dropout(states, _DROPOUT, self.training).flatten(0, 1)
        for layer in self.layers:
            states = layer(states, is_token)
        sums = (states.view(*tokens.shape, -1) * is_token[..., None]).sum(dim=1)
        return functional.normalize(sums)
