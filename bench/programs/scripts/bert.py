"""Inference with BERT base in f32, on random weights and 16 sequences of 128 tokens."""

import argparse
import time

import torch
from torch import Tensor, nn
from torch.nn import functional

VOCABULARY, WIDTH, HEADS = 30522, 768, 12


class Layer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.query, self.key, self.value, self.mix = (nn.Linear(WIDTH, WIDTH) for _ in range(4))
        self.up, self.down = nn.Linear(WIDTH, 4 * WIDTH), nn.Linear(4 * WIDTH, WIDTH)
        self.attention_norm, self.output_norm = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)

    def forward(self, x: Tensor) -> Tensor:
        q, k, v = (linear(x).unflatten(2, (HEADS, -1)).transpose(1, 2) for linear in (self.query, self.key, self.value))
        attended = functional.scaled_dot_product_attention(q, k, v).transpose(1, 2).flatten(2)
        x = self.attention_norm(x + self.mix(attended))
        return self.output_norm(x + self.down(functional.gelu(self.up(x))))


class Bert(nn.Module):
    def __init__(self, layers: int) -> None:
        super().__init__()
        self.words, self.positions = nn.Embedding(VOCABULARY, WIDTH), nn.Embedding(512, WIDTH)
        self.layers = nn.Sequential(nn.LayerNorm(WIDTH), *(Layer() for _ in range(layers)))
        self.pooler = nn.Linear(WIDTH, WIDTH)

    def forward(self, tokens: Tensor) -> Tensor:
        hidden = self.layers(self.words(tokens) + self.positions.weight[: tokens.shape[1]])
        return self.pooler(hidden[:, 0]).tanh()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    for name, default in {"layers": 12, "batch": 16, "length": 128, "steps": 50}.items():
        parser.add_argument("--" + name, type=int, default=default)
    args = parser.parse_args()
    torch.manual_seed(0)
    torch.set_default_device(args.device)
    model, tokens = Bert(args.layers), torch.randint(VOCABULARY, (args.batch, args.length))
    torch.set_default_device(None)  # It slows every operation down.
    with torch.inference_mode():
        # Reading a value waits for the GPU.
        model(tokens).abs().mean().item()
        start = time.perf_counter()
        for _ in range(args.steps):
            pooled = model(tokens)
        result = pooled.abs().mean().item()
    print(f"result {result:.9g} in {time.perf_counter() - start:.4f} s")


if __name__ == "__main__":
    main()
