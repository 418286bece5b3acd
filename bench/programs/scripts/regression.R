# Fits a regression with eight responses by gradient descent, then by least squares, and takes principal components.
set.seed(11)
rows <- 10000
columns <- 200
design <- matrix(rnorm(rows * columns), rows)
responses <- design %*% matrix(rnorm(columns * 8), columns) + rnorm(rows * 8)

start <- proc.time()[["elapsed"]]
weights <- matrix(0, columns, 8)
for (step in 1:80) {
  weights <- weights - 0.5 / rows * crossprod(design, design %*% weights - responses)
}
direct <- solve(crossprod(design), crossprod(design, responses))
spread <- prcomp(design)$sdev
cat(sprintf("result %.9g in %.3f s\n", sum(abs(weights)) + sum(abs(direct)) + sum(spread), proc.time()[["elapsed"]] - start))
