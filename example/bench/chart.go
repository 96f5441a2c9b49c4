package main

import (
	"bytes"
	_ "embed"
	"html/template"
	"math"
	"os"
	"slices"
	"strings"
)

//go:embed chart.svg.tmpl
var chartSource string

var chartTemplate = template.Must(template.New("chart").Parse(chartSource))

const (
	panelWidth = 220
	barRoom    = panelWidth - 75 // the rest is for its label
	lineHeight = 26
	groupGap   = 30
)

// A line is one contender's place in the chart.
type line struct {
	Name, Group string // Group is set for the first of each
	Y           int
	Ours        bool
	Bars        []bar
}

type bar struct {
	X     int
	Width float64
	Label string
}

// drawChart gives each panel a linear scale for each group of contenders, since
// a read that stays in the process is hundreds of times as fast.
func drawChart(path string, standings map[string]*standing) error {
	var lines []line
	y := 50
	for _, group := range []struct {
		name       string
		contenders []contender
	}{
		{"Over the network", slices.Concat(remote, []contender{noCache})},
		{"In the process", inProcess},
	} {
		var alone, crowded float64
		for _, c := range group.contenders {
			alone, crowded = max(alone, standings[c.name].alone.nanos), max(crowded, standings[c.name].crowded.nanos)
		}
		y += groupGap
		for _, c := range group.contenders {
			s := standings[c.name]
			stale := "none"
			if s.paced.stale > 0 {
				stale = s.paced.String()
			}
			l := line{Name: c.name, Y: y, Ours: strings.HasPrefix(c.name, hotrepo.name), Bars: []bar{
				newBar(0, s.alone.nanos/alone, duration(s.alone.nanos)),
				newBar(1, s.crowded.nanos/crowded, duration(s.crowded.nanos)),
				newBar(2, s.paced.percent()/100, stale),
			}}
			if c.name == group.contenders[0].name {
				l.Group = group.name
			}
			lines, y = append(lines, l), y+lineHeight
		}
	}
	var svg bytes.Buffer
	if err := chartTemplate.Execute(&svg, lines); err != nil {
		return err
	}
	return os.WriteFile(path, svg.Bytes(), 0o644)
}

// newBar keeps anything above zero visible.
func newBar(panel int, share float64, label string) bar {
	return bar{X: panel * panelWidth, Width: math.Ceil(share * barRoom), Label: label}
}
