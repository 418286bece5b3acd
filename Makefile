LINT ?= golangci-lint
PREFIX ?= $(HOME)/.local
VERSION ?= $(shell packaging/version.sh)
STAMP = -X gemmtune/internal/base/version.fromGit=$(VERSION)

.PHONY: build install dist test-dist demo test test-race test-race-more test-slurm fuzz lint bench bench-programs bench-scale bench-cuda

build:
	CGO_ENABLED=0 go build -ldflags '$(STAMP)' -o bin/gemmtune ./cmd/gemmtune

install: build
	install -D bin/gemmtune '$(DESTDIR)$(PREFIX)/bin/gemmtune'

dist:
	packaging/dist.sh dist '$(VERSION)' 'amd64 arm64' -trimpath -ldflags '-s -w $(STAMP)'

# For this machine alone, and without -trimpath, so that everything comes from the build cache.
test-dist:
	packaging/dist.sh build/dist '$(VERSION)' "$$(go env GOARCH)" -ldflags '-s -w $(STAMP)'
	packaging/dist_test.sh build/dist '$(VERSION)' "$$(go env GOARCH)"

demo: build
	bin/gemmtune build/demo examples/demo.log --budget 60s

# The commands' tests mostly wait for timings, so more of them run at once than there are cores.
test:
	go test -parallel 4 ./...

# The packages that start goroutines. The race detector needs cgo, and would make the other tests too slow.
test-race:
	CGO_ENABLED=1 go test -race ./internal/base/cc ./internal/tuning/... ./internal/backend/cuda

# These also need their large dependencies compiled for the race detector, which takes minutes on a cold cache.
test-race-more:
	CGO_ENABLED=1 go test -race ./pipeline ./internal/executor ./internal/command/program ./internal/format/workload
	CGO_ENABLED=1 go test -race -run EachDevice ./internal/backend/rocm

# The tests start and stop a Slurm of their own, with two nodes on loopback. They need root.
test-slurm:
	GEMMTUNE_TEST_SLURM=1 go test -count=1 -run Slurm ./internal/backend/rocm ./cmd/gemmtune

# Ten minutes on the readers of logs, logic and catalogs. `make test` runs only the seeds.
fuzz:
	for reader in workload tensile/logic tensile/catalog; do \
		go test -run '^$$' -fuzz . -fuzztime 200s -fuzzminimizetime 20x ./internal/format/$$reader || exit; \
	done

lint:
	test -z "$$(gofmt -l .)" || { gofmt -d .; exit 1; }
	go vet ./...
	$(LINT) run

# About 40 minutes, on an otherwise idle machine with OpenBLAS.
bench:
	go test -run '^$$' -bench AgainstSort ./internal/format/workload
	go test -run '^$$' -bench . -benchtime 1x ./internal/backend/native/shim
	go test -run '^$$' -bench CPU -benchtime 1x -timeout 0 ./bench
	go test -run '^$$' -bench . -benchtime 1x -timeout 0 ./bench/gate ./bench/regions

# About 35 minutes. Programs that the machine lacks are skipped: R and Octave come from the system, and the rest from the Pythons.
PYTHON ?= $(if $(shell command -v micromamba),$(CURDIR)/build/python/bin/python,python3)
MKL_PYTHON ?= $(if $(shell command -v micromamba),$(CURDIR)/build/mkl-python/bin/python)
bench-programs: build $(filter $(CURDIR)/build/%,$(PYTHON) $(MKL_PYTHON))
	go test -run '^$$' -bench . -benchtime 1x -timeout 0 ./bench/programs -python '$(PYTHON)' -mkl-python '$(MKL_PYTHON)'

$(CURDIR)/build/python/bin/python:
	micromamba create -y -p $(CURDIR)/build/python -c conda-forge python=3.12 'libblas=*=*openblas' 'libopenblas=*=*pthreads*' scikit-learn pyscf

$(CURDIR)/build/mkl-python/bin/python:
	micromamba create -y -p $(CURDIR)/build/mkl-python -c conda-forge python=3.12 'libblas=*=*mkl' numpy 'pytorch=*=cpu_mkl*'

# About 70 minutes.
bench-scale:
	go test -run '^$$' -bench . -benchtime 1x -timeout 0 ./bench/scale

# About 7 seconds a shape, on an otherwise idle NVIDIA GPU. LOGS names the logs to tune.
LOGS ?= $(or $(wildcard ../shared/bench/gpu-*.log),examples/bert-base.log examples/llama-decode.log)
bench-cuda: build
	go test -run '^$$' -bench . -benchtime 1x -timeout 0 ./bench/cuda -details -logs '$(abspath $(LOGS))'
	go test -run '^$$' -bench . -benchtime 1x -timeout 0 ./bench/regions -backend cuda -each 5s
