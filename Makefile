LINT ?= golangci-lint

.PHONY: build demo test lint bench

build:
	CGO_ENABLED=0 go build -o bin/gemmtune ./cmd/gemmtune

demo: build
	bin/gemmtune build/demo examples/demo.log --budget 60s

test:
	go test ./...

lint:
	test -z "$$(gofmt -l .)" || { gofmt -d .; exit 1; }
	go vet ./...
	$(LINT) run

# About 25 minutes, on an otherwise idle machine with OpenBLAS.
bench:
	go test -run '^$$' -bench AgainstSort ./internal/workload
	go test -run '^$$' -bench CPU -benchtime 1x -timeout 0 ./bench
