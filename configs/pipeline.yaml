# Every setting of `gemmtune run --config FILE`, at its default. A key is the name of a flag, and flags win.
# A relative path is relative to this file. An empty value leaves the default.

backend: auto
budget:            # search time of one invocation; 10m on the CPU
until:             # provision, tune, merge, validate or analyze
redo: false        # true starts at merge; or name a stage
dry-run: false
base:              # a work folder, or a folder of logic, to merge into
initialization:    # hpl, rand_int or trig_float; hpl where empty

# What is read from the log
network:           # in a folder of logs, only files with this text in their name
data-type:         # sgemm, dgemm, hgemm, or a name such as bf16_r
disable-strides: false
count: false       # a call count of 1 weighs 10
problem-definition: both   # gemm, batch or both

# The CPU back end
threads:           # all cores where empty
reference:         # a BLAS, or none; the system's where empty
isa:               # avx512, avx2, neon or portable; the best where empty
cache:             # compiled kernels; WORKING_DIR/make/cache where empty
