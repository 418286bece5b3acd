"""Makes each kind of cuBLASLt call that PyTorch has beyond a plain product, once.

A line of the output has the call's name, its error against f64 on the CPU, and how many of its results are NaN.
"""

import torch
from torch.nn import functional

TOKENS, WIDTH, DEPTH = 32, 128, 512
E4M3, E5M2 = torch.float8_e4m3fn, torch.float8_e5m2


def exact(t):
    return t.cpu().double()


def show(name, got, want):
    got = exact(got)
    finite = want.isfinite()
    error = (got - want)[finite].norm() / want[finite].norm()
    print(name, error.item(), got.isnan().sum().item())


def scaled(name, tokens=E4M3, result=torch.bfloat16, rows=False, fast=False, biased=False):
    x, w = torch.randn(TOKENS, DEPTH).to(tokens), torch.randn(WIDTH, DEPTH).to(E4M3)
    x_scale, w_scale = (0.5 + torch.rand(shape) for shape in ([(TOKENS, 1), (1, WIDTH)] if rows else [(), ()]))
    bias = (10 * torch.randn(WIDTH)).to(result) if biased else None
    got = torch._scaled_mm(x, w.t(), x_scale, w_scale, bias=bias, out_dtype=result, use_fast_accum=fast)
    show(name, got, exact(x) @ exact(w).t() * exact(x_scale) * exact(w_scale) + (exact(bias) if biased else 0))


def activated(dtype, gelu):
    x, w, bias = (torch.randn(shape, dtype=dtype) for shape in [(TOKENS, DEPTH), (WIDTH, DEPTH), (WIDTH,)])
    x[3, 5] = torch.nan
    got = torch._addmm_activation(bias, x, w.t(), use_gelu=gelu)
    sums = exact(x) @ exact(w).t() + exact(bias)
    show(f"{'gelu' if gelu else 'relu'}_{dtype}", got, functional.gelu(sums, approximate="tanh") if gelu else sums.relu())


torch.set_default_device("cuda")
torch.manual_seed(1)
scaled("fp8")
scaled("fp8_fast", fast=True)
scaled("fp8_bias", biased=True)
scaled("fp8_to_f32", result=torch.float32)
scaled("e5m2_to_f16", tokens=E5M2, result=torch.float16)
scaled("fp8_rows", rows=True)
scaled("fp8_rows_bias_fast", rows=True, fast=True, biased=True)
for dtype in (torch.float32, torch.bfloat16, torch.float16, torch.float64):
    activated(dtype, gelu=False)
    activated(dtype, gelu=True)
