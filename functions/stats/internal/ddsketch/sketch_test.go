package ddsketch

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	datadog "github.com/DataDog/sketches-go/ddsketch"
	datadogmapping "github.com/DataDog/sketches-go/ddsketch/mapping"
	"github.com/DataDog/sketches-go/ddsketch/pb/sketchpb"
	datadogstore "github.com/DataDog/sketches-go/ddsketch/store"
	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	_ "github.com/pintail-go/pintail/internal/seeded"
)

var probabilities = []float64{0, 0.01, 0.25, 0.5, 0.9, 0.999, 1}

// samples draws numbers of both signs that are crowded, or spread over hundreds of decades.
var samples = rapid.Custom(func(t *rapid.T) []float64 {
	random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	spread := rapid.SampledFrom([]float64{0.01, 1, 5, 100}).Draw(t, "spread")
	xs := make([]float64, rapid.OneOf(rapid.IntRange(1, 20), rapid.IntRange(500, 3000)).Draw(t, "n"))
	for i := range xs {
		xs[i] = []float64{-1, 0, 1, 1, 1}[random.IntN(5)] * math.Exp(spread*random.NormFloat64())
	}
	return xs
})

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func sketchOf(t rapid.TB, xs ...float64) *Sketch {
	var s Sketch
	must(t, AddEach(slices.Repeat([]*Sketch{&s}, len(xs)), xs))
	return &s
}

func marshal(t rapid.TB, message proto.Message) []byte {
	encoded, err := proto.Marshal(message)
	must(t, err)
	return encoded
}

// checkQuantiles compares our reading of encoded with DataDog's answers for want.
func checkQuantiles(t rapid.TB, encoded []byte, want *datadog.DDSketch) {
	t.Helper()
	var r Reader
	must(t, r.Read(encoded))
	count := want.GetCount()
	if r.count != count {
		t.Fatalf("count = %v, want %v", r.count, count)
	}
	for _, q := range probabilities {
		got, err := r.Quantile(q)
		must(t, err)
		// For negative numbers sketches-go rounds a rank up, so it is asked for a whole one.
		rank := math.Floor(q * (count - 1))
		nudge := 1e-6
		if rank < want.GetNegativeValueStore().TotalCount() {
			nudge = -nudge
		}
		expected, err := want.GetValueAtQuantile(min(max((rank+nudge)/max(count-1, 1), 0), 1))
		must(t, err)
		if math.Abs(got-expected) > 1e-9*math.Abs(expected) {
			t.Fatalf("quantile %v = %v, want %v", q, got, expected)
		}
	}
}

func TestQuantilesAreWithinOnePercent(t *testing.T) {
	check := func(t rapid.TB, xs []float64) {
		var r Reader
		must(t, r.Read(sketchOf(t, xs...).Encode()))
		slices.Sort(xs)
		for _, q := range probabilities {
			got, err := r.Quantile(q)
			must(t, err)
			if want := xs[int(q*float64(len(xs)-1))]; math.Abs(got-want) > 0.010000001*math.Abs(want) {
				t.Fatalf("quantile %v = %v, want %v", q, got, want)
			}
		}
	}
	rapid.Check(t, func(t *rapid.T) { check(t, samples.Draw(t, "xs")) })
	check(t, []float64{math.MaxFloat64, -math.MaxFloat64, 1e-307, 1, -1})
}

func TestIndexAroundEveryBound(t *testing.T) {
	for index := -35000; index <= 35000; index++ {
		for _, off := range []float64{-3e-4, -1e-4, -1e-9, 1e-9, 1e-4, 3e-4, 0.5} {
			x := math.Exp((float64(index) + off) / standardPerUnit)
			var got [2]int32
			standardIndexes(got[:], []float64{x, -x})
			if want := int32(math.Floor(float64(index) + off)); got != [2]int32{want, want} {
				t.Fatalf("the bins of ±%v are %d, want %d", x, got, want)
			}
		}
	}
}

func TestDataDogReadsOurSketches(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		xs := samples.Draw(t, "xs")
		want, err := datadog.NewDefaultDDSketch(0.01)
		must(t, err)
		for _, x := range xs {
			must(t, want.Add(x))
		}
		var message sketchpb.DDSketch
		encoded := sketchOf(t, xs...).Encode()
		must(t, proto.Unmarshal(encoded, &message))
		got, err := datadog.FromProto(&message)
		must(t, err)
		checkQuantiles(t, encoded, got)
		checkQuantiles(t, encoded, want)
		must(t, want.MergeWith(got))
	})
}

func TestWeReadDataDogsSketches(t *testing.T) {
	mappings := map[string]func(float64) (datadogmapping.IndexMapping, error){
		"exact": datadogmapping.NewDefaultMapping,
		"linear": func(a float64) (datadogmapping.IndexMapping, error) {
			return datadogmapping.NewLinearlyInterpolatedMapping(a)
		},
		"cubic": func(a float64) (datadogmapping.IndexMapping, error) {
			return datadogmapping.NewCubicallyInterpolatedMapping(a)
		},
	}
	stores := []datadogstore.Provider{datadogstore.DenseStoreConstructor, datadogstore.SparseStoreConstructor}
	for name, newMapping := range mappings {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			m, err := newMapping(rapid.SampledFrom([]float64{0.005, 0.01, 0.2}).Draw(t, "accuracy"))
			must(t, err)
			theirs := datadog.NewDDSketchFromStoreProvider(m, stores[rapid.IntRange(0, 1).Draw(t, "store")])
			for _, x := range samples.Draw(t, "xs") {
				must(t, theirs.Add(x))
			}
			var streamed bytes.Buffer
			theirs.EncodeProto(&streamed)
			var r Reader
			var twice Sketch
			for _, encoded := range [][]byte{marshal(t, theirs.ToProto()), streamed.Bytes()} {
				checkQuantiles(t, encoded, theirs)
				must(t, r.Read(encoded))
				must(t, r.MergeInto(&twice))
			}
			must(t, theirs.MergeWith(theirs.Copy()))
			checkQuantiles(t, twice.Encode(), theirs)
		}))
	}
}

func TestSplitsGiveTheSameBytesAndLeaveSourcesIntact(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		xs := samples.Draw(t, "xs")
		var merged Sketch
		var parts []*Sketch
		var before [][]byte
		for part := range slices.Chunk(xs, rapid.IntRange(1, len(xs)).Draw(t, "part size")) {
			s := sketchOf(t, part...)
			parts, before = append(parts, s), append(before, s.Encode())
			must(t, merged.Merge(s))
			must(t, merged.Merge(new(Sketch)))
		}
		if !bytes.Equal(merged.Encode(), sketchOf(t, xs...).Encode()) {
			t.Fatal("merging the parts gives another sketch than adding everything")
		}
		for i, s := range parts {
			if !bytes.Equal(s.Encode(), before[i]) {
				t.Fatalf("merging changed part %d", i)
			}
		}
	})
}

func TestRefusals(t *testing.T) {
	for _, x := range []float64{math.NaN(), math.Inf(1), math.Inf(-1)} {
		if err := AddEach([]*Sketch{{}}, []float64{x}); err == nil {
			t.Errorf("Add(%v) succeeded", x)
		}
	}
	var r Reader
	must(t, r.Read(marshal(t, &sketchpb.DDSketch{Mapping: &sketchpb.IndexMapping{Gamma: 2}})))
	if err := r.MergeInto(sketchOf(t, 1)); err == nil || !strings.Contains(err.Error(), "bins differ") {
		t.Errorf("merging other bins: %v", err)
	}
}

func TestDamagedSketches(t *testing.T) {
	good := &sketchpb.IndexMapping{Gamma: 1.02}
	holding := func(s *sketchpb.Store) []byte {
		return marshal(t, &sketchpb.DDSketch{Mapping: good, PositiveValues: s})
	}
	for cause, encoded := range map[string][]byte{
		"no index mapping":    nil,
		"wrong wire type":     {0x08, 1},
		"cut short":           {0x0a, 0xff, 0xff, 0xff, 0xff, 0x0f},
		"tag is malformed":    {0},
		"counts is malformed": {0x12, 3, 0x12, 1, 0},
		"more than 32 bits":   {0x12, 6, 0x18, 0xff, 0xff, 0xff, 0xff, 0x7f},
		"impossible":          marshal(t, &sketchpb.DDSketch{Mapping: &sketchpb.IndexMapping{Gamma: 1}}),
		"interpolation is 2":  marshal(t, &sketchpb.DDSketch{Mapping: &sketchpb.IndexMapping{Gamma: 2, Interpolation: 2}}),
		"counts NaN":          marshal(t, &sketchpb.DDSketch{Mapping: good, ZeroCount: math.NaN()}),
		"counts -1":           holding(&sketchpb.Store{ContiguousBinCounts: []float64{2, -1}}),
		"counts +Inf":         holding(&sketchpb.Store{BinCounts: map[int32]float64{1: math.Inf(1)}}),
		"passes the last bin": holding(&sketchpb.Store{ContiguousBinCounts: []float64{1, 1}, ContiguousBinIndexOffset: math.MaxInt32}),
		"range of DOUBLE":     holding(&sketchpb.Store{BinCounts: map[int32]float64{1 << 20: 1}}),
	} {
		var r Reader
		err := r.Read(encoded)
		if err == nil {
			_, err = r.Quantile(0.5)
		}
		if err == nil || !strings.Contains(err.Error(), "damaged sketch") || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want a damaged sketch with %q", err, cause)
		}
	}
}

func TestEveryTruncationIsRefused(t *testing.T) {
	encoded := sketchOf(t, -5, 0, 1, 1.02, 1.04, -1e9).Encode()
	for n := range encoded {
		if err := new(Reader).Read(encoded[:n]); err == nil {
			t.Errorf("the first %d of %d bytes passed for a sketch", n, len(encoded))
		}
	}
}

func TestDistantBinsTakeLittleMemory(t *testing.T) {
	encoded := marshal(t, &sketchpb.DDSketch{
		Mapping:        &sketchpb.IndexMapping{Gamma: 1.0000001},
		PositiveValues: &sketchpb.Store{BinCounts: map[int32]float64{math.MinInt32: 1, math.MaxInt32: 1}},
	})
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	var r Reader
	var merged Sketch
	for range 100 {
		must(t, r.Read(encoded))
		must(t, r.MergeInto(&merged))
	}
	size := len(merged.Encode())
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; used > 1<<16 || size != len(encoded) {
		t.Errorf("allocated %d bytes and encoded %d, from %d", used, size, len(encoded))
	}
}

// Whatever is accepted must give ordered quantiles, and must come back the same
// after it has been merged and written again.
func FuzzRead(f *testing.F) {
	f.Add(new(Sketch).Encode())
	f.Add(sketchOf(f, -5, 0, 1, 1.02, 1.04, 1.06, -1e9).Encode())
	f.Add(marshal(f, &sketchpb.DDSketch{
		Mapping:        &sketchpb.IndexMapping{Gamma: 1.5, IndexOffset: 3, Interpolation: sketchpb.IndexMapping_CUBIC},
		NegativeValues: &sketchpb.Store{BinCounts: map[int32]float64{2: 0.5}, ContiguousBinCounts: []float64{1, 0, 2}},
	}))
	f.Fuzz(func(t *testing.T, encoded []byte) {
		var first, second Reader
		if first.Read(encoded) != nil || first.Empty() {
			return
		}
		var merged Sketch
		must(t, first.MergeInto(&merged))
		rewritten := merged.Encode()
		must(t, proto.Unmarshal(rewritten, new(sketchpb.DDSketch)))
		if second.Read(rewritten) != nil {
			if first.count <= maxCount {
				t.Fatal("the rewritten sketch is refused")
			}
			return
		}
		if !slices.Equal(first.positive, second.positive) || !slices.Equal(first.negative, second.negative) ||
			first.zeros != second.zeros || first.mapping != second.mapping {
			t.Fatalf("%+v became %+v", first, second)
		}
		least := -math.MaxFloat64
		for _, q := range probabilities {
			x, err := first.Quantile(q)
			if err != nil {
				continue
			}
			if first.count >= 1 && !(x >= least || least-x <= 1e-12*math.Abs(x)) {
				t.Fatalf("quantile %v is %v, after %v", q, x, least)
			}
			least = x
		}
	})
}

func BenchmarkAddEach(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	xs := make([]float64, 1<<18)
	for i := range xs {
		xs[i] = math.Exp(2 * random.NormFloat64())
	}
	for _, groups := range []int{1, 1000} {
		b.Run(fmt.Sprint(groups, "groups"), func(b *testing.B) {
			states, sketches := make([]Sketch, groups), make([]*Sketch, len(xs))
			for i := range sketches {
				sketches[i] = &states[random.IntN(groups)]
			}
			for b.Loop() {
				must(b, AddEach(sketches, xs))
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(xs)), "ns/value")
		})
	}
}

func BenchmarkSmallSketch(b *testing.B) {
	s := sketchOf(b, 5, 0.1, 70, 3, 900, 12, 1.5, 33, 0.7, 250)
	encoded := s.Encode()
	b.Run("encode", func(b *testing.B) {
		for b.Loop() {
			s.Encode()
		}
	})
	b.Run("read", func(b *testing.B) {
		var r Reader
		for b.Loop() {
			if err := r.Read(encoded); err != nil {
				b.Fatal(err)
			}
		}
	})
}
