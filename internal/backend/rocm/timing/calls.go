package timing

const (
	// Rounds is the pairs of a comparison. It gives an interval that one stray pair does not decide.
	Rounds = 10
	// LeastCalls is the fewest that are timed together.
	LeastCalls = 2
	// RotatingMiB is the memory that calls take their operands from in turn: twice an MI300X's last-level cache.
	RotatingMiB = 512
)

// SampleCalls is the calls in one sample of a comparison, for a problem with this row: those that fill 20 ms.
func SampleCalls(timed Row) int { return callsFilling(20_000, timed.Number("us"), 1000) }

// SearchCalls is the calls that each solution gets in a search, where the default takes so long: those that fill 2 ms.
func SearchCalls(defaultMicros float64) int { return callsFilling(2000, defaultMicros, 100) }

func callsFilling(micros, callMicros, most float64) int {
	if !(callMicros > 0) {
		return LeastCalls
	}
	return int(min(max(micros/callMicros, LeastCalls), most))
}
