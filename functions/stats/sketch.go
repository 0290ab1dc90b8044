package stats

import (
	"bytes"

	"github.com/pintail-go/pintail/adapt"
	"github.com/pintail-go/pintail/ext"
	"github.com/pintail-go/pintail/functions/stats/internal/ddsketch"
)

func sketchDefs() []ext.Def {
	return []ext.Def{
		ext.AggregateKernel("ddsketch", addNumbers, (*ddsketch.Sketch).Merge, encode).Doc(
			"A DDSketch of finite numbers, in its protobuf format, from which any quantile can be read to within 1% of its value.",
			"SELECT octet_length(ddsketch(x)) FROM range(1, 100001) AS t(x)"),
		ext.AggregateKernel("ddsketch_merge", addSketches, (*ddsketch.Sketch).Merge, encode).Doc(
			"One sketch of everything in the given sketches, with no loss of accuracy. They must have the same index mapping.",
			"SELECT round(ddsketch_quantile(ddsketch_merge(s), 0.5)) FROM (SELECT ddsketch(x) AS s FROM range(1000) AS t(x) GROUP BY x % 7)"),
		ext.Kernel("ddsketch_quantile", quantiles).Doc(
			"The quantile p, from 0 to 1, of the numbers in a sketch. It is NULL if the sketch is empty.",
			"SELECT round(ddsketch_quantile(ddsketch(x), 0.99)) FROM range(1000) AS t(x)"),
	}
}

type numbers struct{ X adapt.Vec[float64] }

func addNumbers(states []*ddsketch.Sketch, in *numbers) error {
	return ddsketch.AddEach(states, in.X.Values)
}

type sketches struct{ Sketch adapt.Vec[[]byte] }

func addSketches(states []*ddsketch.Sketch, in *sketches) error {
	var reader ddsketch.Reader
	for i, encoded := range in.Sketch.Values {
		if err := reader.Read(encoded); err != nil {
			return err
		}
		if err := reader.MergeInto(states[i]); err != nil {
			return err
		}
	}
	return nil
}

func encode(s *ddsketch.Sketch) ([]byte, error) { return s.Encode(), nil }

type questions struct {
	Sketch adapt.Vec[[]byte]
	P      adapt.Vec[float64]
}

// quantiles decodes a sketch once for each run of rows that share it.
func quantiles(in *questions, out *adapt.Vec[float64]) (err error) {
	var reader ddsketch.Reader
	var decoded []byte
	for i, encoded := range in.Sketch.Values {
		if out.IsNull(i) {
			continue
		}
		p := in.P.Values[i]
		if err := checkProbability(p); err != nil {
			return err
		}
		if decoded == nil || !bytes.Equal(encoded, decoded) {
			if err := reader.Read(encoded); err != nil {
				return err
			}
			decoded = encoded
		}
		if reader.Empty() {
			out.SetNull(i)
		} else if out.Values[i], err = reader.Quantile(p); err != nil {
			return err
		}
	}
	return nil
}
