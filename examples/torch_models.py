"""Runs two small PyTorch models on a GPU, and prints their time for one step, eager and as a CUDA graph.

It knows nothing of gemmtune. --save FILE keeps the outputs, and --compare FILE tells how far they are from kept ones.
--scale FACTOR changes the number of sequences and rows.
"""

import argparse
import statistics
import time
from collections.abc import Callable

import torch
from torch import Tensor, nn


class DecoderLayer(nn.Module):
    """A layer with the sizes of Llama 3 8B, that decodes one token for each sequence against a fixed cache."""

    def __init__(self, batch: int, context: int = 256) -> None:
        super().__init__()
        self.norm = nn.RMSNorm(4096)
        self.qkv = nn.Linear(4096, 6144, bias=False)
        self.out = nn.Linear(4096, 4096, bias=False)
        self.gate_up = nn.Linear(4096, 28672, bias=False)
        self.down = nn.Linear(14336, 4096, bias=False)
        self.cache = nn.Parameter(torch.randn(2, batch, 8, context, 128))

    def forward(self, x: Tensor) -> Tensor:
        query = self.qkv(self.norm(x))[:, :4096].reshape(-1, 8, 4, 128)
        weights = (query @ self.cache[0].transpose(-1, -2) / 128**0.5).softmax(-1)
        x = x + self.out((weights @ self.cache[1]).flatten(1))
        gate, up = self.gate_up(self.norm(x)).chunk(2, dim=-1)
        return x + self.down(nn.functional.silu(gate) * up)


def decoder(scale: float) -> tuple[nn.Module, Tensor]:
    batch = round(8 * scale)
    model = nn.Sequential(*(DecoderLayer(batch) for _ in range(8)))
    return model.bfloat16(), torch.randn(batch, 4096).bfloat16()


def perceptron(scale: float) -> tuple[nn.Module, Tensor]:
    """The widths of DLRM's top network, in f32 and with biases."""
    widths = [479, 1024, 1024, 512, 256, 1]
    layers = [m for a, b in zip(widths, widths[1:]) for m in (nn.Linear(a, b), nn.ReLU())]
    return nn.Sequential(*layers[:-1]), torch.randn(round(128 * scale), widths[0])


def microseconds(step: Callable[[], object], rounds: int = 15, steps: int = 20) -> float:
    samples = []
    for _ in range(rounds):
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(steps):
            step()
        torch.cuda.synchronize()
        samples.append((time.perf_counter() - start) / steps * 1e6)
    return statistics.median(samples)


@torch.inference_mode()
def run(model: nn.Module, x: Tensor) -> tuple[Tensor, float, float]:
    eager = microseconds(lambda: model(x))
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y = model(x)
    return y, eager, microseconds(graph.replay)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--save")
    parser.add_argument("--compare")
    parser.add_argument("--scale", type=float, default=1.0)
    args = parser.parse_args()
    torch.set_default_device("cuda")
    torch.manual_seed(1)
    kept = torch.load(args.compare) if args.compare else {}
    outputs = {}
    for make in (decoder, perceptron):
        name = make.__name__
        y, eager, graph = run(*make(args.scale))
        outputs[name] = y.float()
        other = kept.get(name, outputs[name])
        distance = ((outputs[name] - other).norm() / other.norm()).item()
        print(f"{name} eager_us {eager:.1f} graph_us {graph:.1f} distance {distance:.1e}")
    if args.save:
        torch.save(outputs, args.save)


if __name__ == "__main__":
    main()
