# Every setting of `gemmtune run --config FILE`, at its default. A key is the name of a flag, and flags win.
# A relative path is relative to this file. An empty value leaves the default.

backend: auto
device:            # the GPU to tune on: its index, or part of its name; the first where empty
budget:            # search time of one invocation; 10m, and no limit on rocm
problem-budget:    # the most of the budget that one problem gets, on cpu and cuda
no-ranges:         # true tunes the log's sizes alone, not those around or between them
vary:              # cpu, cuda: also serve these sizes of a dimension, as in m=5000..20000
emulate-f32: false # cuda: true lets f32 kernels work on TF32 pieces, if their error is no larger than cuBLAS's
until:             # provision, tune, merge, validate or analyze
redo: false        # true starts at merge; or name a stage
dry-run: false
verbose: false
base:              # a work folder, or a folder of logic, to merge into
initialization:    # hpl, rand_int or trig_float; hpl where empty

# What is read from the log
network:           # in a folder of logs, only files with this text in their name
data-type:         # sgemm, dgemm, hgemm, or a name such as bf16_r
disable-strides: false
count: false       # a call count of 1 weighs 10
problem-definition: both   # gemm, batch or both

# The CPU back end
threads:           # where empty, the recorded program's, else all cores
reference:         # a BLAS, or none; where empty, the recorded program's, else the system's
isa:               # avx512, avx2, neon or portable; the best where empty
cache:             # compiled kernels; WORKING_DIR/make/cache where empty

# Comparing with an earlier run; see docs/ci.md
tags:              # further columns for the reports, as in commit:1a2b3c,runner:big
threshold:         # the earlier run: a work folder or its CSV
perf-margin:       # the share of its speed that a problem must keep, such as 0.97; no gate where empty
raw: false         # true compares times instead of speed-ups
markdown:          # a file for the summary
junit:             # a file with a test case for each problem

# Several GPUs or machines; see docs/clusters.md
devices:           # GPUs that tune at once, as in 0,1,2,3
executor: local    # or slurm
slurm-partition:
slurm-time:        # each job's time limit, as sbatch takes it
slurm-gres:        # such as gpu:1; whole nodes are taken where empty
slurm-options:     # further options of sbatch, as in --account=lab --mem=32G
slurm-tasks:       # the most tasks in the array; 4 where empty

# The rocm back end; see docs/rocm.md
method:            # generate or select; where empty, the work folder's, else generate (select for auto)
workspace:         # select: the MiB that the program gives hipBLASLt; 76 where empty
hipblaslt-bench:   # select: found in ROCm or on PATH where empty
library:           # arcturus, vega20, mi210, gfx942, hip ...; detected where empty
cu-count:          # detected where empty
sclk:              # the top shader clock in MHz; detected where empty
tensile-path:      # a checkout, which is never changed; or else a clone of
tensile-url:       # this repository, AMD's where empty,
tensile-ref:       # at this branch, tag or commit, rocblas-bench's where empty
tensile-client:    # a tensile_client that is built already
rocblas-path:      # these three are as for Tensile
rocblas-url:
rocblas-ref:
rocblas-bench:     # found in the checkout, in ROCm or on PATH where empty
mfma: false        # true insists on a GPU with matrix instructions
rk: false          # needs Tensile before 4.38
tile-aware: false  # needs Tensile before 4.31
client: new        # old and both need Tensile before 4.30
chunk-size:        # sizes in one run of Tensile; 8 where empty
time-limit:        # of one run of Tensile or rocblas-bench; 4h where empty
commit-branch:     # commit the logic to this branch of the rocBLAS clone
dependencies: false   # true installs the packages that are missing
