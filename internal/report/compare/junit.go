package compare

import (
	"encoding/xml"
	"fmt"
	"slices"
)

type suites struct {
	XMLName xml.Name `xml:"testsuites"`
	Suite   suite    `xml:"testsuite"`
}

type suite struct {
	Name       string     `xml:"name,attr"`
	Tests      int        `xml:"tests,attr"`
	Failures   int        `xml:"failures,attr"`
	Errors     int        `xml:"errors,attr"`
	Skipped    int        `xml:"skipped,attr"`
	Properties []property `xml:"properties>property"`
	Cases      []testCase `xml:"testcase"`
}

type property struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

type testCase struct {
	Class   string   `xml:"classname,attr"`
	Name    string   `xml:"name,attr"`
	Failure *message `xml:"failure"`
	Skipped *message `xml:"skipped"`
	Output  string   `xml:"system-out"`
}

type message struct {
	Text string `xml:"message,attr"`
}

// junit has a test case for each problem, which fails where the gate would.
func (c comparison) junit() ([]byte, error) {
	s := suite{Name: "gemmtune", Tests: len(c.pairs)}
	for _, f := range slices.Concat(c.new.Conditions(), c.new.Tags) {
		if f.Value != "" {
			s.Properties = append(s.Properties, property(f))
		}
	}
	header := c.header()
	for _, p := range c.pairs {
		cells := c.cells(p)
		t := testCase{Class: "gemmtune." + c.new.Backend, Name: p.label}
		t.Output = fmt.Sprintf("%s; %s %s, %s %s, change %s (%s)", cells[5], header[1], cells[1], header[2], cells[2], cells[3], cells[4])
		if p.verdict.bad() {
			t.Failure = &message{t.Output}
			s.Failures++
		} else if p.verdict == untimed {
			t.Skipped = &message{p.why()}
			s.Skipped++
		}
		s.Cases = append(s.Cases, t)
	}
	data, err := xml.MarshalIndent(suites{Suite: s}, "", " ")
	return slices.Concat([]byte(xml.Header), data, []byte("\n")), err
}
