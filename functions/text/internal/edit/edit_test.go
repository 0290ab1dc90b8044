package edit

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/pintail-go/pintail/internal/seeded"
)

var metrics = map[string]Metric{"levenshtein": Levenshtein, "damerau": Damerau}

// reference fills the whole table, with Lowrance and Wagner's rule for swaps.
func reference(metric Metric, s, t string) int {
	a, b := []rune(s), []rune(t)
	table := make([][]int, len(a)+1)
	lastRow := map[rune]int{}
	for i := range table {
		table[i] = make([]int, len(b)+1)
		lastColumn := 0
		for j := range table[i] {
			if i == 0 || j == 0 {
				table[i][j] = i + j
				continue
			}
			best := 1 + min(table[i-1][j], table[i][j-1], table[i-1][j-1])
			if metric == Damerau && lastColumn > 0 {
				if k, l := lastRow[b[j-1]], lastColumn; k > 0 {
					best = min(best, table[k-1][l-1]+(i-k-1)+1+(j-l-1))
				}
			}
			if a[i-1] == b[j-1] {
				best, lastColumn = min(best, table[i-1][j-1]), j
			}
			table[i][j] = best
		}
		if i > 0 {
			lastRow[a[i-1]] = i
		}
	}
	return table[len(a)][len(b)]
}

// check asks for each distance at the limits around it, with and without
// vector instructions. All pairs share one batch.
func check(t rapid.TB, m *Matcher, pairs ...[2]string) {
	t.Helper()
	type question struct {
		pair        [2]string
		limit, want int
	}
	for name, metric := range metrics {
		m.Metric = metric
		var questions []question
		for _, pair := range pairs {
			distance := reference(metric, pair[0], pair[1])
			for _, limit := range []int{math.MaxInt, distance + 1, distance, max(distance-1, 0), distance / 2, 1, 0} {
				want := distance
				if distance > limit {
					want = limit + 1
				}
				questions = append(questions, question{pair, limit, want})
			}
		}
		results := slices.Repeat([]int64{-1}, len(questions))
		for i, q := range questions {
			m.Compare(q.pair[0], q.pair[1], q.limit, &results[i])
		}
		m.Flush()
		for i, q := range questions {
			if portable := m.distance(q.pair[0], q.pair[1], q.limit); portable != q.want || int(results[i]) != q.want {
				t.Fatalf("%s(%q, %d) = %d, portably %d; want %d", name, q.pair, q.limit, results[i], portable, q.want)
			}
		}
	}
}

func TestKnownDistances(t *testing.T) {
	var m Matcher
	for _, c := range []struct {
		a, b                 string
		levenshtein, damerau int
	}{
		{"", "", 0, 0},
		{"", "añb", 3, 3},
		{"kitten", "sitting", 3, 3},
		{"ab", "ba", 2, 1},
		{"ca", "abc", 3, 2},
		{"Müller", "Möller", 1, 1}, // the differing characters share their first byte
		{"é", "ĩ", 1, 1},           // and here their last
		{"a\x00b", "ab\x00", 2, 1},
		{"🦆\U0010FFFF", "\U0010FFFF🦆", 2, 1},
	} {
		check(t, &m, [2]string{c.a, c.b})
		got := [2]int{reference(Levenshtein, c.a, c.b), reference(Damerau, c.a, c.b)}
		if want := [2]int{c.levenshtein, c.damerau}; got != want {
			t.Errorf("%q, %q: got %v, want %v", c.a, c.b, got, want)
		}
	}
}

// shortStrings lists every string of up to five letters out of three.
func shortStrings() []string {
	all := []string{""}
	for i := 0; len(all[i]) < 5; i++ {
		all = append(all, all[i]+"a", all[i]+"b", all[i]+"c")
	}
	return all
}

func TestEveryShortPair(t *testing.T) {
	var m Matcher
	all := shortStrings()
	for _, a := range all {
		for _, b := range all {
			check(t, &m, [2]string{a, b})
		}
	}
}

// Swaps with gaps are moved across the border between two strips, also where
// a long insertion has pushed the best path to the rim of the band.
func TestSwapsAcrossStrips(t *testing.T) {
	var m Matcher
	random := rand.New(rand.NewPCG(1, 2))
	filler := randomText(random, []rune("defghijklmnopqrstuvw"), 200)
	for at := 54; at < 68; at++ {
		for gap := range 5 {
			for _, shift := range []string{"0", "0123456789"} {
				a := "<" + filler[:at] + "a" + strings.Repeat("c", gap) + "b" + filler[at:] + ">"
				b := "[" + filler[:at] + "ba" + filler[at:] + "]"
				check(t, &m, [][2]string{{a + shift, shift + b}, {shift + a, b + shift}, {a, b + shift}, {a + shift, b}}...)
			}
		}
	}
}

var alphabets = [][]rune{
	[]rune("ab"), []rune("abcd"), []rune("abcdefghijklmnopqrstuvwxyz"),
	[]rune("aeiouäöüß"), []rune("éĩ日本語🦆\x00"),
}

func randomText(random *rand.Rand, alphabet []rune, n int) string {
	text := make([]rune, n)
	for i := range text {
		text[i] = alphabet[random.IntN(len(alphabet))]
	}
	return string(text)
}

// misspell applies insertions, deletions and swaps, some of them with a gap.
func misspell(random *rand.Rand, alphabet []rune, s string, edits int) string {
	text := []rune(s)
	for ; edits > 0 && len(text) > 1; edits-- {
		i := random.IntN(len(text) - 1)
		extra := []rune(randomText(random, alphabet, random.IntN(3)))
		switch random.IntN(3) {
		case 0:
			text = slices.Insert(text, i, extra...)
		case 1:
			text = slices.Delete(text, i, i+1)
		default:
			text[i], text[i+1] = text[i+1], text[i]
			text = slices.Insert(text, i+1, extra...)
		}
	}
	return string(text)
}

func TestAgainstReference(t *testing.T) {
	var m Matcher
	lengths := rapid.OneOf(rapid.IntRange(0, 70), rapid.IntRange(62, 66), rapid.IntRange(126, 130), rapid.IntRange(130, 600))
	rapid.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		alphabet := rapid.SampledFrom(alphabets).Draw(t, "alphabet")
		a := randomText(random, alphabet, lengths.Draw(t, "length"))
		pairs := [][2]string{{a, randomText(random, alphabet, lengths.Draw(t, "other length"))}}
		for _, edits := range []int{1, 5, 40} {
			b := misspell(random, alphabet, a, edits)
			pairs = append(pairs, [2]string{a, b}, [2]string{b, a})
		}
		for range 20 {
			short := randomText(random, alphabet, random.IntN(40))
			pairs = append(pairs, [2]string{short, misspell(random, alphabet, short, random.IntN(8))})
		}
		check(t, &m, pairs...)
	})
}

func TestLength(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := rapid.StringN(0, 40, -1).Draw(t, "s")
		if got, want := Length(s), len([]rune(s)); got != want {
			t.Fatalf("Length(%q) = %d, want %d", s, got, want)
		}
	})
}

func TestBytesThatAreNotTextLeaveTheMatcherSound(t *testing.T) {
	var m Matcher
	junk := rapid.SliceOfN(rapid.SampledFrom([]byte("a\x80\xbf\xc3\xe2\xf0\xff")), 0, 200)
	rapid.Check(t, func(t *rapid.T) {
		var ignored int64
		m.Compare(string(junk.Draw(t, "a")), string(junk.Draw(t, "b")), rapid.IntRange(0, 200).Draw(t, "limit"), &ignored)
		m.Flush()
		check(t, &m, [2]string{"Müller", "aMuellera"})
	})
}

func TestMemoryIsLinear(t *testing.T) {
	const length = 20_000
	a := make([]rune, length) // all different, which is the worst case for a table per character
	for i := range a {
		a[i] = rune(0x4E00 + i)
	}
	s := string(a)
	slices.Reverse(a)
	reversed := string(a)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	distance := (&Matcher{Metric: Damerau}).distance(s, reversed, math.MaxInt)
	runtime.ReadMemStats(&after)
	if distance != length-1 {
		t.Errorf("distance = %d, want %d", distance, length-1)
	}
	if used := after.TotalAlloc - before.TotalAlloc; used > 100*length {
		t.Errorf("allocated %d bytes for %d characters", used, length)
	}
}

func TestWarmMatcherDoesNotAllocate(t *testing.T) {
	var m Matcher
	texts := []string{"kitten", strings.Repeat("ab", 30), "Müller", strings.Repeat("xü", 100), strings.Repeat("ba", 90)}
	out := make([]int64, len(texts))
	allocations := testing.AllocsPerRun(5, func() {
		for _, a := range texts {
			for i, b := range texts {
				m.Compare(a, b, 1000, &out[i])
			}
			m.Flush()
		}
	})
	if allocations != 0 {
		t.Errorf("%v allocations, want none", allocations)
	}
}

func BenchmarkDistance(b *testing.B) {
	letters := alphabets[2]
	for _, shape := range []struct {
		name                     string
		alphabet                 []rune
		shortest, longest, pairs int
	}{
		{"ascii", letters, 5, 45, 1 << 14},
		{"accents", append([]rune("äé"), letters...), 5, 42, 1 << 14},
		{"cyrillic", []rune("абвгдежзиклмнопрстуф"), 3, 22, 1 << 14},
		{"10KB", letters, 10_000, 10_000, 1},
	} {
		random := rand.New(rand.NewPCG(1, 2))
		texts := make([]string, shape.pairs+1)
		for i := range texts {
			texts[i] = randomText(random, shape.alphabet, shape.shortest+random.IntN(shape.longest-shape.shortest+1))
		}
		for _, name := range []string{"levenshtein", "damerau"} {
			m := Matcher{Metric: metrics[name]}
			run := func(variant string, batch func()) {
				b.Run(fmt.Sprintf("%s/%s/%s", name, shape.name, variant), func(b *testing.B) {
					for b.Loop() {
						batch()
					}
					b.ReportMetric(float64(b.Elapsed())/float64(b.N*shape.pairs), "ns/pair")
				})
			}
			out := make([]int64, shape.pairs)
			pairs := func(limit int) {
				for i := range out {
					m.Compare(texts[i], texts[i+1], limit, &out[i])
				}
				m.Flush()
			}
			run("pairs", func() { pairs(math.MaxInt) })
			run("max2", func() { pairs(2) })
			run("portable", func() {
				for i := range out {
					out[i] = int64(m.distance(texts[i], texts[i+1], math.MaxInt))
				}
			})
		}
	}
}
