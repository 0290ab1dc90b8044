package stats

import (
	"database/sql"

	"github.com/pintail-go/pintail/ext"
)

func weightedMeanDef() ext.Def {
	return ext.Aggregate2("weighted_mean", (*weightedSum).add, (*weightedSum).merge, (*weightedSum).mean).Params("x", "weight").Doc(
		"sum(x * weight) / sum(weight) over the rows where neither is NULL. It is NULL if the weights add up to 0.",
		"SELECT weighted_mean(price, amount) FROM (VALUES (10, 1), (20, 3)) AS sales(price, amount)")
}

// weightedSum has no pointers, so it lives in DuckDB's memory and can spill.
type weightedSum struct{ total, weight float64 }

func (s *weightedSum) add(x, weight float64) {
	s.total += x * weight
	s.weight += weight
}

func (s *weightedSum) merge(from *weightedSum) {
	s.total += from.total
	s.weight += from.weight
}

func (s *weightedSum) mean() sql.Null[float64] {
	return sql.Null[float64]{V: s.total / s.weight, Valid: s.weight != 0}
}
