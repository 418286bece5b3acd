"""Runs one of four PyTorch models with random weights: torch_models.py encoder|windows|bert|gpt2."""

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


def bert() -> tuple[Step, int]:
    """The layers of BERT base on 16 sequences of 128 tokens, on the GPU in f32."""
    torch.set_default_device("cuda")
    return inference(transformer(768, 12, 12), torch.randn(16, 128, 768)), 100


def gpt2() -> tuple[Step, int]:
    """Training steps with the sizes of GPT-2 small on 8 sequences of 1,024 tokens, on the GPU in bf16."""
    torch.set_default_device("cuda")
    torch.set_default_dtype(torch.bfloat16)
    vocabulary, width, length = 50257, 768, 1024
    embedding, layers = nn.Embedding(vocabulary, width), transformer(width, 12, 12)
    head = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, vocabulary, bias=False))
    optimizer = torch.optim.SGD(nn.ModuleList([embedding, layers, head]).parameters(), lr=1e-3)
    tokens = torch.randint(vocabulary, (8, length + 1))
    mask = nn.Transformer.generate_square_subsequent_mask(length)

    def step() -> Tensor:
        logits = head(layers(embedding(tokens[:, :-1]), mask, is_causal=True))
        loss = nn.functional.cross_entropy(logits.flatten(0, 1), tokens[:, 1:].flatten())
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        return loss

    return step, 25


def main() -> None:
    torch.manual_seed(0)
    step, steps = {"encoder": encoder, "windows": windows, "bert": bert, "gpt2": gpt2}[sys.argv[1]]()
    # Reading a value waits for the GPU.
    step().item()
    start = time.perf_counter()
    for _ in range(steps):
        last = step()
    result = last.item()
    print(f"result {result:.9g} in {time.perf_counter() - start:.4f} s")


if __name__ == "__main__":
    main()
