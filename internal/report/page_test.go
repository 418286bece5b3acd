package report

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"gemmtune/internal/testenv"
	"gemmtune/internal/tuning/search"
)

func TestChartsHaveTheirFigures(t *testing.T) {
	// 2 x 100^3 flops on 3 x 100^2 floats are 16.7 for each byte. In 100 and 20 µs they are 20 and 100 GFLOP/s.
	row := timed(100, 3, 100, 20)
	row.Job, row.PeakGFlops, row.Search = job(100, 100, 100, 3), 200, []search.Step{{Candidates: 2, Gain: 1}, {Candidates: 5, Gain: 2}, {Candidates: 10, Gain: 2}}
	r := runOf(row)
	r.Bandwidth = 10e9
	a := analyze(r)
	roofs := a.Roofline()
	for _, c := range [][2]string{
		{fmt.Sprint(a.Headline.TimeBars()[0]), "{" + row.String() + " 300 60 100.00 20.00}"},
		{a.SearchCurves()[0].Points, "20.0,100.0 20.0,50.0 50.0,50.0 50.0,0.0 100.0,0.0 100.0,0.0 100,100"},
		// The axes span 10 to 100 and 10 to 1000, and the roof bends at 20 flops for each byte.
		{roofs.Roofs[0].Points, "0.0,160.0 216.7,111.8 720.0,111.8 "},
		{roofs.Points[0].X + " " + roofs.Points[0].Before + " " + roofs.Points[0].After, "159.7 271.8 160.0"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
	if all := analyze(longRun(50)).Headline.TimeBars(); len(all) != 11 || all[10].Label != "the other 40 problems" {
		t.Errorf("got %v", all)
	}
}

// The page is shown in a frame, so that its own policy holds while the test's script works it.
const driver = `<iframe src="report.html" onload="
const page = this.contentDocument, firsts = [], note = () => firsts.push(page.querySelector('tbody td').firstChild.textContent);
const speedup = [...page.querySelectorAll('th button')].find(b => b.textContent.startsWith('Speed'));
speedup.click(); note(); speedup.click(); note();
const filter = page.querySelector('input');
filter.value = 'TUNED 200X'; filter.dispatchEvent(new Event('input')); note();
document.title = firsts.join('; ') + '; ' + page.querySelector('output').textContent + '; ' + page.querySelectorAll('img').length + ' images';
"></iframe>`

func TestTheTableSortsAndFiltersInChromium(t *testing.T) {
	testenv.Need(t, "chromium")
	slowest, middle, fastest := timed(100, 1, 100, 50), timed(200, 9, 100, 30), timed(300, 1, 100, 9)
	middle.Solution = `<img src=x onerror="top.document.title = 'taken'">`
	dir := write(t, runOf(slowest, middle, fastest)).dir
	must(t, os.WriteFile(filepath.Join(dir, "driver.html"), []byte(driver), 0o666))
	out, err := exec.CommandContext(t.Context(), "chromium", "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking",
		"--allow-file-access-from-files", "--user-data-dir="+t.TempDir(), "--dump-dom", "file://"+dir+"/driver.html").Output()
	must(t, err)
	want := fmt.Sprintf("<title>%s; %s; %s; 1 of 3; 0 images</title>", slowest, fastest, middle)
	if !bytes.Contains(out, []byte(want)) {
		t.Errorf("got %s, want %s", regexp.MustCompile(`<title>.*</title>`).Find(out), want)
	}
}
