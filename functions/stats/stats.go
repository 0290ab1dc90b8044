// Package stats has the normal distribution, a weighted mean and mergeable
// quantile sketches.
//
//	normal_pdf(x [, mean, stddev]) -> DOUBLE
//	normal_cdf(x [, mean, stddev]) -> DOUBLE
//	normal_quantile(p [, mean, stddev]) -> DOUBLE
//	sample_normal(n, mean := 0, stddev := 1, seed := 0) -> TABLE(i, x)
//	weighted_mean(x, weight) -> DOUBLE      aggregate
//	ddsketch(x) -> BLOB                     aggregate
//	ddsketch_merge(sketch) -> BLOB          aggregate
//	ddsketch_quantile(sketch, p) -> DOUBLE
//
// A sketch is a DDSketch protobuf message, as DataDog's libraries exchange them.
package stats

import (
	"fmt"
	"math"
	"slices"

	"github.com/pintail-go/pintail/ext"
)

// Defs returns the definitions of the statistical functions.
func Defs() []ext.Def {
	return slices.Concat(normalDefs(), []ext.Def{sampleNormalDef(), weightedMeanDef()}, sketchDefs())
}

func checkProbability(p float64) error {
	if !(p >= 0 && p <= 1) {
		return fmt.Errorf("probability %v is outside 0..1; give a fraction, such as 0.95 for 95%%", p)
	}
	return nil
}

func isFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }
