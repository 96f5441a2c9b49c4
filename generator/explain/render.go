package explain

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"text/tabwriter"

	"github.com/hotrepo/hotrepo/generator/outline"
)

// Text explains p as a table of writes for each of its tables.
func Text(p *outline.Package) []byte {
	var out bytes.Buffer
	for i, r := range reports(p) {
		if i > 0 {
			out.WriteByte('\n')
		}
		var rows strings.Builder
		for _, w := range r.writes {
			rows.WriteString("  " + w.what + "\t" + strings.Join(w.reaches, "; ") + "\n")
		}
		fmt.Fprintf(&out, "%s: %s\n", r.name, r.summary)
		aligned := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
		_, _ = aligned.Write([]byte(rows.String())) // a buffer cannot fail
		_ = aligned.Flush()
		for _, line := range r.advice {
			fmt.Fprintf(&out, "  Hint: %s\n", line)
		}
	}
	return out.Bytes()
}

// Mermaid explains p as a flowchart, with arrows from writes to what they invalidate.
func Mermaid(p *outline.Package) []byte {
	out := []byte("flowchart LR\n")
	for i, r := range reports(p) {
		out = fmt.Appendf(out, "  subgraph t%d[%s]\n", i, label(r.name+": "+r.summary))
		targets := map[string]int{}
		for j, w := range r.writes {
			out = fmt.Appendf(out, "    t%dw%d([%s])\n", i, j, label(w.what))
			for _, target := range w.reaches {
				if targets[target] == 0 {
					targets[target] = len(targets) + 1
					out = fmt.Appendf(out, "    t%de%d[%s]\n", i, targets[target], label(target))
				}
				out = fmt.Appendf(out, "    t%dw%d --> t%[1]de%[3]d\n", i, j, targets[target])
			}
		}
		for j, line := range r.advice {
			out = fmt.Appendf(out, "    t%dh%d>%s]\n", i, j, label(strings.ReplaceAll(line, "`", "")))
		}
		out = append(out, "  end\n"...)
	}
	return out
}

var markup = regexp.MustCompile(`[^\pL\pN _.,:'-]`)

// label quotes text, with an entity for whatever Mermaid or HTML might act on.
func label(text string) string {
	return `"` + markup.ReplaceAllStringFunc(text, func(char string) string { return fmt.Sprintf("#%d;", []rune(char)[0]) }) + `"`
}
