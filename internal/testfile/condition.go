package testfile

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// The subjects of a Condition that are not loop variables.
const (
	Version = "duckdb" // compared with the host's version
	Loaded  = "loaded" // holds when the functions come from a loaded extension; it has no operator
)

// Condition is one test of a `skipif` or `onlyif` line.
type Condition struct {
	Skip     bool   // skipif: the record runs when the test does not hold
	Subject  string // Version, Loaded, a loop variable or, with no operator, a database system
	Operator string
	Value    string
}

var (
	comparison    = regexp.MustCompile(`^([^<>=!]+)(<>|!=|<=|>=|<|>|=)([^<>=]+)$`)
	versionNumber = regexp.MustCompile(`^v?\d{1,9}(\.\d{1,9}){0,2}$`)
)

// parseConditions reads the words after skipif or onlyif.
func parseConditions(words []string, skip bool) ([]Condition, error) {
	text := strings.ToLower(words[0])
	// White space around an operator must not turn `duckdb < 2.0` into plain `duckdb`.
	joined, _, _ := strings.Cut(strings.ToLower(strings.Join(words, "")), "#")
	if strings.ContainsAny(joined, "<>=") {
		text = joined
	}
	var conditions []Condition
	for part := range strings.SplitSeq(text, "&&") {
		condition := Condition{Skip: skip, Subject: part}
		if part == "" || strings.ContainsAny(part, "<>=") {
			match := comparison.FindStringSubmatch(part)
			if match == nil {
				return nil, fmt.Errorf("cannot read the condition %q; write it like i=1, i<>1 or duckdb>=2.0", part)
			}
			condition.Subject, condition.Operator, condition.Value = match[1], match[2], match[3]
			if condition.Subject == Version && !versionNumber.MatchString(condition.Value) {
				return nil, fmt.Errorf("%q is not a version; write it like 2.0 or 1.5.1", condition.Value)
			}
		}
		conditions = append(conditions, condition)
	}
	return conditions, nil
}

// HoldsForVersion compares a version such as v2.0.1-dev7 with the condition's, on as many numbers
// as the condition gives.
func (c Condition) HoldsForVersion(version string) bool {
	version, _, _ = strings.Cut(strings.TrimPrefix(version, "v"), "-")
	have := append(strings.Split(version, "."), "0", "0")
	order := 0
	for i, want := range strings.Split(strings.TrimPrefix(c.Value, "v"), ".") {
		left, _ := strconv.Atoi(have[i])
		right, _ := strconv.Atoi(want)
		order = cmp.Or(order, cmp.Compare(left, right))
	}
	return c.accepts(order)
}

// HoldsForValue compares a loop variable's value with the condition's: as text for equality, and
// as integers for order.
func (c Condition) HoldsForValue(value string) (bool, error) {
	if c.accepts(-1) == c.accepts(1) {
		return c.accepts(cmp.Compare(strings.ToLower(value), c.Value)), nil
	}
	left, leftErr := strconv.Atoi(value)
	right, rightErr := strconv.Atoi(c.Value)
	if leftErr != nil || rightErr != nil {
		return false, fmt.Errorf("%s compares integers, but was given %s and %s", c.Operator, value, c.Value)
	}
	return c.accepts(cmp.Compare(left, right)), nil
}

func (c Condition) accepts(order int) bool {
	switch {
	case c.Operator == "!=":
		return order != 0
	case order < 0:
		return strings.Contains(c.Operator, "<")
	case order > 0:
		return strings.Contains(c.Operator, ">")
	}
	return strings.Contains(c.Operator, "=")
}
