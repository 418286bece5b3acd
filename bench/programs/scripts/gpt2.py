"""Training steps of GPT-2 small in bf16, from random weights, on 8 sequences of 1,024 tokens."""

import argparse
import time

import torch
from torch import Tensor, nn
from torch.nn import functional

VOCABULARY, WIDTH, HEADS = 50257, 768, 12


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.qkv = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 3 * WIDTH))
        self.mix = nn.Linear(WIDTH, WIDTH)
        self.perceptron = nn.Sequential(
            nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(approximate="tanh"), nn.Linear(4 * WIDTH, WIDTH)
        )

    def forward(self, x: Tensor) -> Tensor:
        q, k, v = (part.unflatten(2, (HEADS, -1)).transpose(1, 2) for part in self.qkv(x).split(WIDTH, 2))
        x = x + self.mix(functional.scaled_dot_product_attention(q, k, v, is_causal=True).transpose(1, 2).flatten(2))
        return x + self.perceptron(x)


class GPT2(nn.Module):
    def __init__(self, layers: int) -> None:
        super().__init__()
        self.words = nn.Parameter(0.02 * torch.randn(VOCABULARY, WIDTH))
        self.positions = nn.Parameter(0.02 * torch.randn(1024, WIDTH))
        self.blocks = nn.Sequential(*(Block() for _ in range(layers)), nn.LayerNorm(WIDTH))

    def forward(self, tokens: Tensor) -> Tensor:
        hidden = self.blocks(functional.embedding(tokens, self.words) + self.positions[: tokens.shape[1]])
        return functional.linear(hidden, self.words)


def train(model: GPT2, tokens: Tensor) -> Tensor:
    """Takes one step of plain gradient descent. torch.optim would add a second of imports to every run."""
    loss = functional.cross_entropy(model(tokens[:, :-1]).flatten(0, 1), tokens[:, 1:].flatten())
    weights = list(model.parameters())
    gradients = torch.autograd.grad(loss, weights)
    with torch.no_grad():
        torch._foreach_add_(weights, gradients, alpha=-1e-3)
    return loss


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    for name, default in {"layers": 12, "batch": 8, "length": 1024, "steps": 15}.items():
        parser.add_argument("--" + name, type=int, default=default)
    args = parser.parse_args()
    torch.manual_seed(0)
    torch.set_default_dtype(torch.bfloat16)
    torch.set_default_device(args.device)
    model, tokens = GPT2(args.layers), torch.randint(VOCABULARY, (args.batch, args.length + 1))
    torch.set_default_device(None)  # It slows every operation down.
    # Reading a value waits for the GPU.
    train(model, tokens).item()
    start = time.perf_counter()
    for _ in range(args.steps):
        loss = train(model, tokens)
    result = loss.item()
    print(f"result {result:.9g} in {time.perf_counter() - start:.4f} s")


if __name__ == "__main__":
    main()
