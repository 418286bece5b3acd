package native

import (
	"fmt"
	"math"
	"slices"

	"gemmtune/internal/backend"
	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/tuner"
)

// Region is a general kernel's plan, with the sizes around a winner that it serves.
type Region[P Plan] struct {
	gemm.Bounds
	Plan P
}

const (
	// minSeries is how many sizes show that a dimension varies. Two are as likely two layers of a model.
	minSeries = 3
	// maxVariants bounds the problems that are added between logged ones.
	maxVariants = 200
)

func indexTasks(tasks []tuner.Task) (byProblem map[gemm.Problem]tuner.Task, jobs []gemm.Job) {
	byProblem = map[gemm.Problem]tuner.Task{}
	for _, task := range tasks {
		byProblem[task.Problem] = task
		jobs = append(jobs, task.Job)
	}
	return byProblem, jobs
}

// variantOf is a logged task with another size along one dimension.
func variantOf(task tuner.Task, along gemm.Dimension, size int64) tuner.Task {
	task.VariantOf = task.Problem
	task.Problem = task.DefaultRegion().At(task.Resized(along, size).Sizes())
	return task
}

// variantTasks gives the further problems to search, so that regions cover the sizes that --vary names, and then those
// between logged problems that differ in one dimension alone.
func (c *Core[P]) variantTasks(logged []tuner.Task) (added []tuner.Task) {
	if c.NoRanges {
		return nil
	}
	tasks, jobs := indexTasks(logged)
	add := func(series []gemm.Job, vary gemm.Vary, asked bool) {
		var sizes []int64
		for _, j := range series {
			sizes = append(sizes, j.Size(vary.Along))
		}
		for _, size := range vary.Centres(sizes) {
			task := variantOf(tasks[series[0].Problem], vary.Along, size)
			task.Asked = asked
			if _, taken := tasks[task.Problem]; !taken && c.Hardware.Refuse(task.Problem) == "" {
				tasks[task.Problem] = task
				added = append(added, task)
			}
		}
	}
	for _, vary := range c.Vary {
		for _, series := range gemm.SeriesAlong(vary.Affected(jobs), vary.Along) {
			add(series, vary, true)
		}
	}
	for _, d := range gemm.Dimensions {
		for _, series := range gemm.SeriesAlong(jobs, d) {
			if len(series) >= minSeries && len(added) < maxVariants {
				add(series, gemm.Vary{Along: d, Low: series[0].Size(d), High: series[len(series)-1].Size(d)}, false)
			}
		}
	}
	return added
}

// addRegion gives a winner its region, if it has one, and the record of that.
func (c *Core[P]) addRegion(w *Winner[P], o tuner.Outcome, taken map[gemm.Problem]bool) (backend.Region, error) {
	record := backend.Region{Region: gemm.Region{Centre: o.Problem}, Reason: o.Winner.NoRegion}
	if o.Winner.Bounds == nil {
		return record, nil
	}
	record.Bounds = *o.Winner.Bounds
	plan, err := c.Hardware.FitRegion(o.Job, o.Winner.Candidate)
	if err == nil {
		err = c.Hardware.Admit(o.Problem, &record.Bounds, plan)
	}
	if err != nil {
		return record, fmt.Errorf("the stored region of %s is damaged (%w); run with --redo=tune", o.Problem, err)
	}
	w.Region = &Region[P]{Bounds: record.Bounds, Plan: plan}
	record.Solution = plan.String()
	if p := sampleOf(record.Region); !taken[p] && record.Holds(p) {
		taken[p] = true
		sample := o.Job
		sample.Problem, sample.Calls, sample.RecordedSeconds = p, 1, 0
		record.Sample = &sample
	}
	return record, nil
}

// sampleOf varies all three sizes, in directions and by amounts that the probes do not.
func sampleOf(r gemm.Region) gemm.Problem {
	centre := r.Centre.Sizes()
	towards := gemm.Sizes{r.High[0], r.Low[1], r.High[2]}
	if centre[1] == r.Low[1] {
		towards[1] = r.High[1]
	}
	var sizes gemm.Sizes
	for i, share := range []float64{0.37, 0.55, 0.21} {
		sizes[i] = centre[i] + int64(math.Round(share*float64(towards[i]-centre[i])))
	}
	return r.At(sizes)
}

// dropRegions removes the regions that are withdrawn or not wanted.
func (c *Core[P]) dropRegions(l Logic[P], withdrawn []gemm.Problem) {
	for _, winners := range l {
		for p, w := range winners {
			if c.NoRanges || slices.Contains(withdrawn, p) {
				w.Region = nil
				winners[p] = w
			}
		}
	}
}
