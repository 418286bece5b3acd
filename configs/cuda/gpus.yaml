# Fused multiply-adds of one multiprocessor in one clock, by compute capability. They give the report its peak, and the
# search its first guesses. A capability that is not listed has no peak, and is guessed to be like the one before it.
# f64 is on the tensor cores where a GPU has such; narrow is f16 and bf16, summed in f32. fp8 has the rate of int8.
- {capability: 75, f32: 64, f64: 2, narrow: 512, tf32: 64, int8: 1024}
- {capability: 80, f32: 64, f64: 64, narrow: 1024, tf32: 512, int8: 2048}
- {capability: 86, f32: 128, f64: 2, narrow: 512, tf32: 256, int8: 1024}
- {capability: 89, f32: 128, f64: 2, narrow: 512, tf32: 256, int8: 1024}
- {capability: 90, f32: 128, f64: 128, narrow: 2048, tf32: 1024, int8: 4096}
