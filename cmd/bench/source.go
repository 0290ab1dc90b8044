package main

import (
	"slices"

	"github.com/pintail-go/pintail/internal/hosts"
)

// A source is a FROM clause, with what it reads.
type source struct {
	name  string
	from  string
	needs []need
	size  size
}

func whole(t need) source { return source{name: t.name, from: t.name, needs: []need{t}} }

func (s source) selecting(columns string) string { return "SELECT " + columns + " FROM " + s.from }

func (s source) query(columns string, needs ...need) way {
	return query(s.selecting(columns), slices.Concat(s.needs, needs)...)
}

func (s source) sum(expression string, needs ...need) way {
	return s.query("sum("+expression+")", needs...)
}

// mapped is the rows that a call of a map gives.
func (s source) mapped(call string) source {
	s.from = "(" + s.selecting("unnest("+call+", max_depth := 2)") + ")"
	return s
}

// parquet is the columns of s as a file.
func (s source) parquet(columns string) need {
	return fileNeed(identifier(s.name)+".parquet", func(l *lab, path string) error {
		if err := l.provide(s.needs...); err != nil {
			return err
		}
		return l.exec("COPY (" + s.selecting(columns) + ") TO " + hosts.Literal(path))
	})
}

// text times the cheapest use of a string expression, and answers with a hash of the strings.
func (s source) text(expression string, needs ...need) way {
	return answeredBy(s.sum("strlen("+expression+")", needs...), s.sum("hash("+expression+")"))
}
