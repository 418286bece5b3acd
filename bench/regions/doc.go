// Package regions measures how much of the gain a region keeps on sizes that were never searched.
package regions
