.PHONY: build demo test lint bench

build:
	CGO_ENABLED=0 go build -o bin/gemmtune ./cmd/gemmtune

demo: build
	bin/gemmtune build/demo examples/demo.log --budget 75s

test:
	go test ./...

lint:
	test -z "$$(gofmt -l .)" || { gofmt -d .; exit 1; }
	go vet ./...
	golangci-lint run
