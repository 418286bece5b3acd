// Package stages lists the stages of a run.
package stages

import (
	"gemmtune/pipeline"
	"gemmtune/stages/analyze"
	"gemmtune/stages/merge"
	"gemmtune/stages/provision"
	"gemmtune/stages/tune"
	"gemmtune/stages/validate"
)

// All gives the stages in the order that they run.
func All() []pipeline.Stage {
	return []pipeline.Stage{provision.Stage{}, tune.Stage{}, merge.Stage{}, validate.Stage{}, analyze.Stage{}}
}
