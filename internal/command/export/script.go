package export

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"strings"
	"text/template"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/registry"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/base/shell"
	"gemmtune/internal/command/bundle"
)

//go:embed env.sh.tmpl
var scriptText string

var scriptTemplate = template.Must(template.New(bundle.ScriptFile).Funcs(template.FuncMap{"quote": shell.Join}).Parse(scriptText))

// scriptMark starts the script. The rest of that line tells it from another bundle's.
const scriptMark = "# gemmtune bundle "

// unameMachines are what `uname -m` prints, by Go's name.
var unameMachines = map[string]string{"amd64": "x86_64", "arm64": "aarch64"}

// script is what env.sh.tmpl is filled with.
type script struct {
	FirstLine string
	// Library is nil where there is none to preload.
	Library *scriptLibrary
	Vendors []scriptVendor
}

type scriptLibrary struct{ File, Machine, SHA256 string }

// scriptVendor chooses among the libraries of one back end that its vendor loads.
type scriptVendor struct {
	Backend, ListGPUs, Tuned string
	Choices                  []scriptChoice
}

type scriptChoice struct {
	Pattern     string
	Assignments []string
}

// renderScript needs the bundle's other files in place.
func renderScript(b bundle.Bundle) ([]byte, error) {
	manifest, err := json.Marshal(b.Manifest)
	if err != nil {
		return nil, err
	}
	s := script{FirstLine: scriptMark + fileio.Key(string(manifest))}
	if b.HasSharedLibrary() {
		s.Library = &scriptLibrary{layout.SharedLibrary, unameMachines[b.Architecture], b.Files[layout.SharedLibrary].SHA256}
	}
	for _, name := range b.Backends() {
		if b.TargetsOf(name)[0].IsPreloaded() {
			continue
		}
		vendor, err := vendorScript(b, name)
		if err != nil {
			return nil, err
		}
		s.Vendors = append(s.Vendors, vendor)
	}
	var text bytes.Buffer
	err = scriptTemplate.Execute(&text, s)
	return text.Bytes(), err
}

func vendorScript(b bundle.Bundle, name string) (scriptVendor, error) {
	driver, err := registry.Find(name)
	if err != nil {
		return scriptVendor{}, err
	}
	targets := b.TargetsOf(name)
	v := scriptVendor{Backend: name, ListGPUs: driver.(backend.GPUMatcher).PresentGPUsScript(), Tuned: bundle.TunedGPUs(targets)}
	for _, t := range targets {
		library, err := driver.(backend.VendorLoaded).OpenLibrary(b.Path(t.Folder))
		if err != nil {
			return v, err
		}
		choice := scriptChoice{Pattern: t.GPU.Pattern()}
		for _, pair := range library.Variables {
			choice.Assignments = append(choice.Assignments, movableAssignment(pair, b.Dir))
		}
		v.Choices = append(v.Choices, choice)
	}
	return v, nil
}

// movableAssignment spells NAME=VALUE for the script, with the bundle's folder as the script finds it.
func movableAssignment(pair, dir string) string {
	name, value, _ := strings.Cut(pair, "=")
	if rest, inside := strings.CutPrefix(value, dir); inside {
		return name + `="$gemmtune_dir"` + shell.Join(rest)
	}
	return name + "=" + shell.Join(value)
}
