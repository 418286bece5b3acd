// Package bandwidth holds the benchmark that sets `gemmtune bandwidth` beside numpy's and PyTorch's own transfers.
package bandwidth
