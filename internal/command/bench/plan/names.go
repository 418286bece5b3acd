package plan

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"

	"gemmtune/internal/gemm"
	"gemmtune/internal/gemm/blas"
)

// kernel is a routine of one type. Where it has letters, they stand in for the flags that give them.
type kernel struct {
	routine *blas.Routine
	t       gemm.DType
	letters map[string]byte
}

func parseRoutine(item string) (*blas.Routine, error) {
	var names []string
	for _, r := range blas.Routines {
		if strings.EqualFold(item, r.Name) {
			return r, nil
		}
		names = append(names, r.Name)
	}
	return nil, fmt.Errorf("%q is no function; use %s", item, strings.Join(names, ", "))
}

func parseType(item string) (gemm.DType, error) {
	for _, t := range blas.Types() {
		for _, name := range []string{blas.TypeName(t), t.Letter(), string(t), strings.TrimSuffix(string(t), "_r")} {
			if strings.EqualFold(item, name) {
				return t, nil
			}
		}
	}
	return "", fmt.Errorf("%q is no type of a sweep; use %s", item, english.WordSeries(blas.TypeNames(), "or"))
}

// words are what the letters stand for.
var words = map[string]string{
	"none": "N", "transpose": "T", "conj": "C", "left": "L", "right": "R", "lower": "L", "upper": "U", "unit": "U", "nonunit": "N", "non-unit": "N",
}

func parseLetter(argument, item string) (byte, error) {
	letter := strings.ToUpper(item)
	if short, known := words[strings.ToLower(item)]; known {
		letter = short
	}
	if allowed := blas.Letters[argument]; len(letter) != 1 || !strings.Contains(allowed, letter) {
		return 0, fmt.Errorf("%q is no value of %s; use %s", item, argument, strings.Join(strings.Split(allowed, ""), " or "))
	}
	return letter[0], nil
}

// parseKernel reads a name such as sgemm_nt or ztrsm.
func parseKernel(item string) (k kernel, err error) {
	name, letters, _ := strings.Cut(strings.ToLower(item), "_")
	for _, r := range blas.Routines {
		prefix, found := strings.CutSuffix(name, r.Name)
		if t, err := parseType(prefix); found && err == nil {
			k = kernel{r, t, map[string]byte{}}
		}
	}
	if k.routine == nil {
		return k, fmt.Errorf("%q is no kernel; write a type, a function and its letters, as in sgemm_nt or ztrsm_lunn", item)
	}
	var wanted []string
	for _, argument := range k.routine.Arguments {
		if blas.Letters[argument] != "" {
			wanted = append(wanted, argument)
		}
	}
	if letters != "" && len(letters) != len(wanted) {
		return k, fmt.Errorf("%q has the wrong number of letters; give one for each of %s, or none", item, strings.Join(wanted, ", "))
	}
	for i := range len(letters) {
		if k.letters[wanted[i]], err = parseLetter(wanted[i], letters[i:i+1]); err != nil {
			return k, fmt.Errorf("in %s, %w", item, err)
		}
	}
	return k, nil
}
