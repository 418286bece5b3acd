// Package ranges holds the benchmark of sizes that were not in the log. It runs on the cpu and the cuda back end.
package ranges
