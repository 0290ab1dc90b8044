package testfile

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// syntax reads the arguments of a directive that takes up one line.
type syntax struct {
	usage    string
	min, max int // arguments
	// build returns the directive, or nil for one with no effect.
	build func(args []string) (directive any, ok bool)
}

func (s syntax) read(args []string) (any, error) {
	if len(args) >= s.min && len(args) <= s.max {
		if directive, ok := s.build(args); ok {
			return directive, nil
		}
	}
	return nil, fmt.Errorf("expected `%s`", s.usage)
}

const many = math.MaxInt

var oneLineDirectives = map[string]syntax{
	"loop":              {"loop VARIABLE FROM TO", 3, 3, countedLoop(false)},
	"concurrentloop":    {"concurrentloop VARIABLE FROM TO", 3, 3, countedLoop(true)},
	"foreach":           {"foreach VARIABLE ITEM...", 2, many, itemLoop(false)},
	"concurrentforeach": {"concurrentforeach VARIABLE ITEM...", 2, many, itemLoop(true)},
	"continue":          {"continue", 0, many, always(&Continue{})},
	"halt":              {"halt", 0, many, always(&Halt{})},
	"restart":           {"restart", 0, many, always(&Restart{})},
	"reconnect":         {"reconnect", 0, many, always(&Reconnect{})},
	"tags":              {"tags TAG...", 1, many, always(nil)},
	"load":              {"load [PATH [readonly|readwrite [VERSION]]]", 0, 3, load},
	"require":           {"require EXTENSION|FEATURE|duckdb>=VERSION", 1, many, require},
	"sleep":             {"sleep COUNT seconds|milliseconds|microseconds|nanoseconds", 2, 2, sleep},
	"set":               {"set variable NAME VALUE|seed NUMBER|ignore_error_messages TEXT,...|always_fail_error_messages TEXT,...", 1, many, set},
	"require-env": {"require-env NAME [VALUE]", 1, 2, func(args []string) (any, bool) {
		return &RequireEnv{Name: args[0], Value: argument(args, 1)}, true
	}},
	"test-env": {"test-env NAME DEFAULT", 2, 2, func(args []string) (any, bool) {
		return &TestEnv{Name: args[0], Default: args[1]}, true
	}},
	"hash-threshold": {"hash-threshold COUNT", 1, 1, func(args []string) (any, bool) {
		values, err := strconv.Atoi(args[0])
		return &HashThreshold{Values: values}, err == nil
	}},
	"reset": {"reset label NAME", 2, 2, func(args []string) (any, bool) {
		return &ResetLabel{Label: args[1]}, strings.EqualFold(args[0], "label")
	}},
	"unzip": {"unzip FILE.gz [PATH]", 1, 2, func(args []string) (any, bool) {
		if argument(args, 1) == "NULL" {
			args = args[:1]
		}
		return &Unzip{From: args[0], To: argument(args, 1)}, strings.HasSuffix(args[0], ".gz")
	}},
	"include": {"include PATH", 1, 1, func(args []string) (any, bool) { return &Include{Path: args[0]}, true }},
}

func always(directive any) func([]string) (any, bool) {
	return func([]string) (any, bool) { return directive, true }
}

func countedLoop(concurrent bool) func([]string) (any, bool) {
	return func(args []string) (any, bool) {
		from, fromErr := strconv.ParseInt(args[1], 10, 32)
		to, toErr := strconv.ParseInt(args[2], 10, 32)
		// As in DuckDB's runner, the body runs at least once.
		loop := &Loop{Variable: args[0], From: int(from), To: int(max(to, from+1)), Concurrent: concurrent}
		return loop, fromErr == nil && toErr == nil
	}
}

func itemLoop(concurrent bool) func([]string) (any, bool) {
	return func(args []string) (any, bool) {
		return &Loop{Variable: args[0], Items: args[1:], Concurrent: concurrent}, true
	}
}

func load(args []string) (any, bool) {
	mode := strings.ToLower(argument(args, 1))
	directive := &Load{Path: argument(args, 0), ReadOnly: mode == "readonly", StorageVersion: argument(args, 2)}
	return directive, mode == "" || mode == "readonly" || mode == "readwrite"
}

func require(args []string) (any, bool) {
	name := strings.ToLower(args[0])
	if name != Loaded && name != Version && !strings.ContainsAny(name, "<>=") {
		return &Require{Name: name, Argument: argument(args, 1)}, true
	}
	conditions, err := parseConditions(args, false)
	if err != nil || len(conditions) != 1 {
		return nil, false
	}
	condition := conditions[0]
	if condition.Operator == "" {
		return &RequireHost{Condition: condition}, condition.Subject == Loaded
	}
	return &RequireHost{Condition: condition}, condition.Subject == Version
}

var timeUnits = map[string]time.Duration{
	"": time.Second, "sec": time.Second, "milli": time.Millisecond, "micro": time.Microsecond, "nano": time.Nanosecond,
}

func sleep(args []string) (any, bool) {
	count, err := strconv.ParseUint(args[0], 10, 32)
	unit, ok := timeUnits[strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(args[1]), "seconds"), "second")]
	return &Sleep{Duration: time.Duration(count) * unit}, ok && err == nil
}

func set(args []string) (any, bool) {
	switch strings.ToLower(args[0]) {
	case "variable":
		return &SetVariable{Name: argument(args, 1), Value: argument(args, 2)}, len(args) == 3
	case "seed":
		seed, err := strconv.ParseFloat(argument(args, 1), 64)
		return &SetSeed{Seed: seed}, err == nil && len(args) == 2
	case "ignore_error_messages":
		return &SetIgnoredErrors{Parts: commaList(args[1:])}, true
	case "always_fail_error_messages":
		return &SetFatalErrors{Parts: commaList(args[1:])}, true
	}
	return nil, false
}

func commaList(words []string) []string {
	var parts []string
	for part := range strings.SplitSeq(strings.Join(words, " "), ",") {
		if part = strings.TrimSpace(part); part != "" {
			parts = append(parts, part)
		}
	}
	return parts
}
