// Package harness is what the cpu and cuda workers share, in C and in Go: the command loop, the description of a
// problem, the operands' values, and the steps of a check. Tune, validate, verify and bench all go through it.
//
// Every worker has these commands, and more for its own kinds of timing:
//
//	problem  makes the operands
//	expect   sums what the result should be
//	run      calls a kernel once
//	check    compares the result, and inspects the memory around it and the inputs
//	keep     copies an operand, and save writes the copy
//	hot      times back-to-back calls
//
// A crash, a hang or a wrong result comes back as a search.Failure, and the next request gets a new process. A lack of
// memory is fault.ErrNoMemory.
package harness

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/native/pipe"
	"gemmtune/internal/backend/native/shim"
	"gemmtune/internal/base/cc"
	"gemmtune/internal/base/fault"
	"gemmtune/internal/tuning/search"
)

//go:embed c
var embedded embed.FS

// Sources are the shared C files.
var Sources = cc.Embedded(embedded)

// Build links some files of a tree that holds Sources, the shared files, and other units into a worker.
func Build(ctx context.Context, compiler cc.Compiler, tree *cc.Tree, files []string, units []cc.Unit) (string, error) {
	for _, file := range slices.Concat(files, []string{"command.c", "current_problem.c", "routine.c", "save.c", "loop.c"}) {
		units = append(units, cc.Unit{Tree: tree, File: file, Flags: []string{"-fvisibility=hidden"}})
	}
	return compiler.Program(ctx, "worker", units, append([]string{"-lm"}, shim.LinkFlags...)...)
}

// Session is a worker. It starts the process when needed, and again after a failure.
type Session struct {
	Command, Environment []string
	// SetupLimit bounds the steps that run no kernel.
	SetupLimit time.Duration

	process *pipe.Process
	problem Problem
	// problemCommand makes the problem, and problemAnswer is nil until the process has obeyed it.
	problemCommand string
	problemAnswer  []float64
	// damaged says that a kernel gave a wrong result, and so may have written anywhere.
	damaged bool
}

// SetProblem makes a problem the one that kernels compute. fields are those that only this kind of worker reads.
func (s *Session) SetProblem(p Problem, fields string) {
	s.problem = p
	s.problemCommand = "problem " + p.fields() + " " + fields
	s.problemAnswer = nil
}

// Problem is the last that was set.
func (s *Session) Problem() Problem { return s.problem }

// ProcessID is 0 while no process runs.
func (s *Session) ProcessID() int {
	if s.process == nil {
		return 0
	}
	return s.process.ID()
}

// Close ends the process.
func (s *Session) Close() {
	if s.process != nil {
		s.process.Stop()
	}
	s.process = nil
	s.problemAnswer = nil
	s.damaged = false
}

// Finish lets the process end by itself, and reports how it did.
func (s *Session) Finish() error {
	defer s.Close()
	return s.process.Finish()
}

// Load starts the process and gives it the problem, where that has not been done. It gives the answer to that.
func (s *Session) Load(ctx context.Context) (_ []float64, err error) {
	if s.damaged {
		s.Close()
	}
	if s.process == nil {
		if s.process, err = pipe.Start(s.Command, s.Environment); err != nil {
			return nil, err
		}
	}
	if s.problemAnswer == nil {
		s.process.Send(s.problemCommand)
		s.problemAnswer, err = s.Receive(ctx, s.SetupLimit)
	}
	return s.problemAnswer, err
}

// Send queues commands on the problem, for Receive to give their answers.
func (s *Session) Send(ctx context.Context, commands ...string) error {
	_, err := s.Load(ctx)
	if err == nil {
		s.process.Send(commands...)
	}
	return err
}

// Receive gives the numbers of the next answer, of which there is at least one.
func (s *Session) Receive(ctx context.Context, limit time.Duration) ([]float64, error) {
	answer, err := s.process.Receive(ctx, limit)
	if refusal := new(pipe.Refusal); errors.As(err, &refusal) {
		switch {
		case errors.Is(fault.MachineFailure(refusal.Reason), fault.ErrNoMemory):
			s.Close()
			return nil, fault.ErrNoMemory
		case refusal.Verdict == "no":
			return nil, &search.Failure{Kind: search.Refused, Reason: refusal.Reason}
		case refusal.Verdict == "wrong":
			s.damaged = true
			return nil, &search.Failure{Kind: search.Wrong, Reason: refusal.Reason}
		}
	}
	var numbers []float64
	for word := range strings.FieldsSeq(answer) {
		x, errWord := strconv.ParseFloat(word, 64)
		numbers = append(numbers, x)
		err = errors.Join(err, errWord)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return numbers, nil
}

// Ask sends one command on the problem, and gives its answer.
func (s *Session) Ask(ctx context.Context, limit time.Duration, command string) ([]float64, error) {
	if err := s.Send(ctx, command); err != nil {
		return nil, err
	}
	return s.Receive(ctx, limit)
}

// Number is Ask for an answer of one number.
func (s *Session) Number(ctx context.Context, limit time.Duration, command string) (float64, error) {
	numbers, err := s.Ask(ctx, limit, command)
	if err != nil {
		return 0, err
	}
	return numbers[0], nil
}

// Bound is how far an element of a result may be off: Summing times the sum of its terms' magnitudes, plus Storing
// times its own magnitude, plus Activating times its magnitude before an activation, plus Floor.
type Bound struct {
	Summing, Storing, Activating, Floor float64
}

// Check runs a kernel once on fresh data, within a limit, and tells how near the result came to failing.
func (s *Session) Check(ctx context.Context, kernel string, limit time.Duration, b Bound) (backend.Accuracy, error) {
	if err := s.expect(ctx, JobTerms); err != nil {
		return backend.Accuracy{}, err
	}
	if _, err := s.Ask(ctx, limit, "run "+kernel); err != nil {
		return backend.Accuracy{}, err
	}
	share, bound, err := s.compare(ctx, b)
	return backend.Accuracy{Error: share * bound, Bound: bound}, err
}

// JobTerms are the terms of a check that are worth waiting for while tuning: all of a 256³ product.
const JobTerms = 1 << 24

func (s *Session) expect(ctx context.Context, terms float64) error {
	_, err := s.Ask(ctx, s.SetupLimit, fmt.Sprint("expect terms=", terms))
	return err
}

func (s *Session) compare(ctx context.Context, b Bound) (share, bound float64, err error) {
	command := fmt.Sprintf("check summing=%g storing=%g activating=%g floor=%g largest=%g", b.Summing, b.Storing, b.Activating, b.Floor, s.problem.largest)
	numbers, err := s.Ask(ctx, s.SetupLimit, command)
	if err != nil {
		return 0, 0, err
	}
	return numbers[0], numbers[1], nil
}

// List writes numbers as one field holds them.
func List(numbers []int) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(numbers), "[]"), " ", ",")
}
