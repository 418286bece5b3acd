"""Runs one of two PyTorch models with random weights: torch_models.py encoder|windows."""

import sys
import time
from collections.abc import Callable

import torch
from torch import Tensor, nn

Step = Callable[[], Tensor]


def transformer(width: int, heads: int, layers: int) -> nn.Module:
    layer = nn.TransformerEncoderLayer(width, heads, 4 * width, dropout=0.0, batch_first=True, norm_first=True)
    return nn.TransformerEncoder(layer, layers, enable_nested_tensor=False)


def inference(model: nn.Module, tokens: Tensor) -> Step:
    model.eval()
    return torch.inference_mode()(lambda: model(tokens).abs().mean())


def encoder() -> tuple[Step, int]:
    """Short requests to a six-layer encoder, on the CPU in f32."""
    return inference(transformer(384, 6, 6), torch.randn(1, 16, 384)), 200


def windows() -> tuple[Step, int]:
    """Attention within the 7 by 7 windows of a vision transformer, on the CPU in f32. Its products are batch calls."""
    queries, keys, values = torch.randn(3, 192, 49, 32)

    def step() -> Tensor:
        weights = torch.bmm(queries, keys.transpose(1, 2)).softmax(-1)
        return torch.bmm(weights, values).abs().mean()

    return step, 800


def main() -> None:
    torch.manual_seed(0)
    step, steps = {"encoder": encoder, "windows": windows}[sys.argv[1]]()
    step().item()
    start = time.perf_counter()
    for _ in range(steps):
        last = step()
    result = last.item()
    print(f"result {result:.9g} in {time.perf_counter() - start:.4f} s")


if __name__ == "__main__":
    main()
