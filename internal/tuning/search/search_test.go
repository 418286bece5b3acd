package search

import (
	"fmt"
	"math"
	"reflect"
	"strconv"
	"testing"
)

// bowl is fastest at a=5, b=2, c=7; b=0 cannot work, and d has no effect.
type bowl struct{ seeds []Candidate }

func (g bowl) Seeds() []Candidate { return g.seeds }

func (bowl) Assess(c Candidate) (Assessment, bool) {
	return Assessment{ID: c["a"] + c["b"] + c["c"], Cost: 1}, c["b"] != "0"
}

func (bowl) score(c Candidate) float64 {
	gap := func(name string, best float64) float64 {
		v, _ := strconv.ParseFloat(c[name], 64)
		return math.Abs(v - best)
	}
	return 1 / (1 + 0.05*(gap("a", 5)+gap("b", 2)+gap("c", 7)))
}

func digits(count int) Space {
	var values []string
	for i := range count {
		values = append(values, fmt.Sprint(i))
	}
	return Space{{Name: "a", Values: values}, {Name: "b", Values: values}, {Name: "c", Values: values}, {Name: "d", Values: values}}
}

func replay(s *Search, trials int) {
	for range trials {
		trial, ok := s.Next()
		if !ok {
			return
		}
		trial.Score = bowl{}.score(s.space.Candidate(trial.Point))
		s.Record(trial)
	}
}

var corner = bowl{[]Candidate{{"a": "0", "b": "9", "c": "0"}}}

func TestFindsTheBestInAFractionOfTheSpace(t *testing.T) {
	s := New(digits(10), corner, nil, nil)
	replay(s, 40)
	if best := s.Ranking()[0]; best.ID != "527" {
		t.Errorf("the best of 40 among 900 is %s", best.ID)
	}
}

func TestTriesEachValidCandidateOnce(t *testing.T) {
	s := New(digits(3), bowl{}, nil, nil)
	replay(s, 100)
	if len(s.Trials()) != 3*2*3 {
		t.Errorf("%d trials of 18 distinct, valid candidates", len(s.Trials()))
	}
}

func TestHintsComeEarlyAndSnapToTheSpace(t *testing.T) {
	s := New(digits(10), corner, []Candidate{{"a": "5.2", "b": "2", "c": "70"}}, nil)
	replay(s, 2)
	if got := s.Trials()[1].ID; got != "529" {
		t.Errorf("the second trial is %s", got)
	}
}

func TestReplayIsRepeatableAndResumes(t *testing.T) {
	first, second := New(digits(10), corner, nil, nil), New(digits(10), corner, nil, nil)
	replay(first, 20)
	replay(second, 10)
	second = New(digits(10), corner, nil, second.Trials())
	replay(second, 10)
	if !reflect.DeepEqual(first.Trials(), second.Trials()) {
		t.Errorf("stopping changed the search:\n%v\n%v", first.Trials(), second.Trials())
	}
}

func TestRanking(t *testing.T) {
	s := New(digits(2), bowl{}, nil, []Trial{
		{ID: "plain", Score: 1}, {ID: "barred", Score: 3, Barred: "cold"}, {ID: "failed", Failure: &Failure{Kind: Hung}}, {ID: "best", Score: 2}, {ID: "late", Score: 2.001},
	})
	var ids []string
	for _, trial := range s.Ranking() {
		ids = append(ids, trial.ID)
	}
	if want := []string{"late", "barred", "best", "plain"}; !reflect.DeepEqual(ids, want) || s.SinceProgress() != 1 {
		t.Errorf("ranking %v with %d trials since progress; want %v and 1", ids, s.SinceProgress(), want)
	}
}

// twoFamilies has the candidates with a=0 in a family of their own.
type twoFamilies struct{ bowl }

func (g twoFamilies) Assess(c Candidate) (Assessment, bool) {
	a, ok := g.bowl.Assess(c)
	a.Family = strconv.FormatBool(c["a"] == "0")
	return a, ok
}

func TestASlowFamilyIsSearchedWhileEveryTrialIsBarred(t *testing.T) {
	s := New(digits(10), twoFamilies{bowl{[]Candidate{{"a": "5", "b": "2", "c": "7"}, {"a": "0", "b": "9", "c": "0"}}}}, nil, nil)
	for range 20 {
		trial, _ := s.Next()
		c := s.space.Candidate(trial.Point)
		trial.Score = bowl{}.score(c)
		// Only a neighbour of the slow seed may win.
		if c["a"] != "0" || c["b"] != "9" || c["c"] == "0" {
			trial.Barred = "cold"
		}
		s.Record(trial)
	}
	if best := s.Ranking()[0]; best.Barred != "" {
		t.Errorf("all of %v are barred", s.Trials())
	}
}
