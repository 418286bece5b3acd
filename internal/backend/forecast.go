package backend

import "time"

// Forecaster is a Backend that can tell about how long a stage will take on a log of so many problems. It gives 0 for
// a stage that takes no time to speak of.
type Forecaster interface {
	Forecast(stage string, problems int) time.Duration
}
