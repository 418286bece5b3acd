"""A small transformer encoder in numpy that serves short requests one at a time. It knows nothing of gemmtune."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float32]
WIDTH, HEADS, LAYERS, TOKENS, REQUESTS = 384, 6, 6, 16, 150
random = np.random.default_rng(0)


def matrix(rows: int, cols: int) -> Array:
    return random.standard_normal((rows, cols), dtype=np.float32) / cols**0.5


def normalized(x: Array) -> Array:
    return x / np.sqrt((x * x).mean(axis=-1, keepdims=True))


@dataclass
class Layer:
    qkv: Array
    out: Array
    up: Array
    down: Array

    def __call__(self, x: Array) -> Array:
        q, k, v = (normalized(x) @ self.qkv.T).reshape(TOKENS, 3, HEADS, -1).transpose(1, 2, 0, 3)
        scores = np.exp(q @ k.transpose(0, 2, 1) / (WIDTH / HEADS) ** 0.5)
        mixed = (scores / scores.sum(axis=-1, keepdims=True)) @ v
        x = x + mixed.transpose(1, 0, 2).reshape(TOKENS, WIDTH) @ self.out.T
        return x + np.maximum(normalized(x) @ self.up.T, 0) @ self.down.T


def main() -> None:
    layers = [
        Layer(matrix(3 * WIDTH, WIDTH), matrix(WIDTH, WIDTH), matrix(4 * WIDTH, WIDTH), matrix(WIDTH, 4 * WIDTH))
        for _ in range(LAYERS)
    ]
    total = 0.0
    for _ in range(REQUESTS):
        x = matrix(TOKENS, WIDTH)
        for layer in layers:
            x = layer(x)
        total += float(np.abs(x).mean())
    print(f"{total / REQUESTS:.6f}")


if __name__ == "__main__":
    main()
