package stats

import (
	"database/sql"

	"github.com/pintail-go/pintail/adapt"
	"github.com/pintail-go/pintail/ext"
)

func weightedMeanDef() ext.Def {
	return ext.AggregateKernel("weighted_mean", addWeighted, (*weightedSum).merge, (*weightedSum).mean).Doc(
		"sum(x * weight) / sum(weight) over the rows where neither is NULL. It is NULL if the weights add up to 0.",
		"SELECT weighted_mean(price, amount) FROM (VALUES (10, 1), (20, 3)) AS sales(price, amount)")
}

// weightedSum has no pointers, so it lives in DuckDB's memory and can spill.
type weightedSum struct{ total, weight float64 }

type weightedNumbers struct{ X, Weight adapt.Vec[float64] }

func addWeighted(states []*weightedSum, in *weightedNumbers) error {
	xs, weights := in.X.Values[:len(states)], in.Weight.Values[:len(states)]
	if state, ok := ext.OneGroup(states); ok {
		sum := *state // in registers, so that a row does not wait for the last one's store
		for i, x := range xs {
			sum = sum.plus(x*weights[i], weights[i])
		}
		*state = sum
		return nil
	}
	for i, state := range states {
		*state = state.plus(xs[i]*weights[i], weights[i])
	}
	return nil
}

func (s weightedSum) plus(total, weight float64) weightedSum {
	return weightedSum{s.total + total, s.weight + weight}
}

func (s *weightedSum) merge(from *weightedSum) error {
	*s = s.plus(from.total, from.weight)
	return nil
}

func (s *weightedSum) mean() (sql.Null[float64], error) {
	return sql.Null[float64]{V: s.total / s.weight, Valid: s.weight != 0}, nil
}
