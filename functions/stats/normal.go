package stats

import (
	"cmp"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mathext"

	"github.com/pintail-go/pintail/ext"
)

func normalDefs() []ext.Def {
	return []ext.Def{
		ext.Func1("normal_pdf", standardPDF).Params("x").NeverFails().Doc(
			"Density of the standard normal distribution at x.",
			"SELECT round(normal_pdf(0), 6)"),
		ext.Try3("normal_pdf", normalPDF).Params("x", "mean", "stddev").Doc(
			"Density of a normal distribution at x.",
			"SELECT round(normal_pdf(115, 100, 15), 6)"),
		ext.Func1("normal_cdf", standardCDF).Params("x").NeverFails().Doc(
			"Probability that a standard normal variable is at most x.",
			"SELECT round(normal_cdf(1.96), 6)"),
		ext.Try3("normal_cdf", normalCDF).Params("x", "mean", "stddev").Doc(
			"Probability that a normal variable is at most x.",
			"SELECT round(normal_cdf(115, 100, 15), 6)"),
		ext.Try1("normal_quantile", standardQuantile).Params("p").Doc(
			"The x at which normal_cdf(x) is p. It is infinite at 0 and 1.",
			"SELECT round(normal_quantile(0.975), 6)"),
		ext.Try3("normal_quantile", normalQuantile).Params("p", "mean", "stddev").Doc(
			"The x at which normal_cdf(x, mean, stddev) is p.",
			"SELECT round(normal_quantile(0.975, 100, 15), 6)"),
	}
}

func standardPDF(x float64) float64 { return math.Exp(-x*x/2) / (math.Sqrt2 * math.SqrtPi) }

// standardCDF uses Erfc, which unlike 1+Erf keeps its precision in the lower tail.
func standardCDF(x float64) float64 { return math.Erfc(-x/math.Sqrt2) / 2 }

func standardQuantile(p float64) (float64, error) {
	if err := checkProbability(p); err != nil {
		return 0, err
	}
	return mathext.NormalQuantile(p), nil
}

func normalPDF(x, mean, stddev float64) (float64, error) {
	return standardPDF((x-mean)/stddev) / stddev, checkStddev(stddev)
}

func normalCDF(x, mean, stddev float64) (float64, error) {
	return standardCDF((x - mean) / stddev), checkStddev(stddev)
}

func normalQuantile(p, mean, stddev float64) (float64, error) {
	z, err := standardQuantile(p)
	return mean + stddev*z, cmp.Or(err, checkStddev(stddev))
}

func checkStddev(stddev float64) error {
	if stddev <= 0 || !isFinite(stddev) {
		return fmt.Errorf("stddev is %v; it must be finite and greater than 0", stddev)
	}
	return nil
}
