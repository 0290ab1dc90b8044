package hosts

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

const cliStepEnd = "-- end of step --\n"

var (
	cliTimer = regexp.MustCompile(`(?m)^Run Time \(s\): real ([0-9.]+).*\n`)
	cliError = regexp.MustCompile(`(?m)^([A-Za-z ]+ )?Error: `)
)

// cliScript writes steps in the language of DuckDB's shell.
func cliScript(steps []Step) []byte {
	script := []byte(".bail off\n.timer on\n")
	for _, step := range steps {
		switch step.Action {
		case Open:
			script = fmt.Appendf(script, ".open %s\n", strconv.Quote(step.Text))
		case Close:
			script = append(script, ".open :memory:\n"...)
		case Query:
			script = fmt.Appendf(script, "%s;\n", step.Text)
		}
		script = append(script, ".print "+cliStepEnd...)
	}
	return script
}

func cliResults(output string) []Result {
	pieces := strings.Split(output, cliStepEnd)
	results := make([]Result, len(pieces)-1)
	for i := range results {
		if timer := cliTimer.FindStringSubmatch(pieces[i]); timer != nil {
			results[i].Seconds, _ = strconv.ParseFloat(timer[1], 64)
		}
		text := strings.TrimSpace(cliTimer.ReplaceAllString(pieces[i], ""))
		if cliError.MatchString(text) {
			results[i].Error = text
		} else {
			results[i].Value = text
		}
	}
	return results
}
