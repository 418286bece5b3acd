package logic

import (
	_ "embed"
	"sync"

	"gopkg.in/yaml.v3"
)

//go:embed parameters.yaml
var parametersYAML []byte

// parameterFacts holds Tensile's defaults, as canonical text by key, and the keys that Tensile derives.
type parameterFacts struct {
	problemType, solution map[string]string
	derived               map[string]bool
}

type defaultGroup struct {
	Default yaml.Node
	Keys    []string
}

var parameters = sync.OnceValue(func() parameterFacts {
	var file struct {
		ProblemType []defaultGroup `yaml:"problemType"`
		Solution    []defaultGroup
		Derived     []string
	}
	if err := yaml.Unmarshal(parametersYAML, &file); err != nil {
		panic(err) // The file is built in.
	}
	facts := parameterFacts{byKey(file.ProblemType), byKey(file.Solution), map[string]bool{}}
	for _, key := range file.Derived {
		facts.derived[key] = true
	}
	return facts
})

func byKey(groups []defaultGroup) map[string]string {
	defaults := map[string]string{}
	for _, group := range groups {
		for _, key := range group.Keys {
			defaults[key] = canonical(&group.Default)
		}
	}
	return defaults
}
