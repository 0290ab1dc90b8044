package differential

import (
	"fmt"
	"slices"
	"strings"

	"pgregory.net/rapid"

	"github.com/pintail-go/pintail/sqltests"
)

// pair is a query on Go functions and the same in plain SQL. Each gives (id, v).
type pair struct{ inGo, inSQL string }

func (p pair) replace(oldNew ...string) pair {
	r := strings.NewReplacer(oldNew...)
	return pair{r.Replace(p.inGo), r.Replace(p.inSQL)}
}

// within puts each side where the template has $f.
func (p pair) within(template string) pair {
	return pair{strings.ReplaceAll(template, "$f", p.inGo), strings.ReplaceAll(template, "$f", p.inSQL)}
}

const (
	picked       = "CASE WHEN c THEN seen($a) ELSE seen(b) END"
	pickedStrict = "CASE WHEN c IS NOT NULL AND $a IS NOT NULL AND b IS NOT NULL THEN " + picked + " END"
)

// Scalars of c, $a and b. # stands for a family's suffix.
var (
	goScalars = []pair{
		{"seen(row_pick#(c, $a, b))", pickedStrict},
		{"seen(null_pick#(c, $a, b))", "CASE WHEN c IS NOT NULL THEN " + picked + " END"},
		{"seen(kernel_pick#(c, $a, b))", pickedStrict},
		{"seen(seeing_pick#(c, $a, b))", picked},
		{"seen(fussy_pick#(c, $a, b))", pickedStrict},
		{"seen(volatile_pick#(c, $a, b))", pickedStrict},
		{"seen(seeing_pick#(c, null_pick#(true, $a, b), b))", picked},
		{"seen(prepared#(c, $a))", "CASE WHEN c IS NOT NULL THEN seen($a) END"},
		{"seen(row_list#($a, b, $a))", "seen([$a, b, $a])"},
		{"seen(kernel_reverse#([$a, b, b][1 + id % 4:]))", "seen([b, b, $a][:3 - id % 4])"},
		{"seen(kernel_reverse#([$a, $a]))", "seen([$a, $a])"},
		{"row_weigh#($a)", "nullif($weight, 0)"},
	}
	arrowScalars = []pair{
		{"seen(arrow_second#(c, $a))", "CASE WHEN c IS NOT NULL THEN seen($a) END"},
		{"seen(arrow_wrap#(c, $a))", "CASE WHEN c THEN seen([$a]) ELSE seen([]::$type[]) END"},
	}
	commonScalars = []pair{
		{"weigh($a)", "$weight"},
		{"CASE WHEN c THEN seen(risky#(c, $a)) END", "CASE WHEN c THEN seen($a) END"},
		{"seen($try#(c, $a)))", "CASE WHEN c THEN seen($a) END"},
	}
	// scalarShapes are the places where a scalar is called, and what $a is there.
	scalarShapes = []struct{ template, a string }{
		{"SELECT id, $f FROM $rows", "a"},
		{"SELECT id, $f FROM $rows", "a"},
		{"SELECT id, CASE WHEN id % 5 = 1 THEN $f WHEN id % 5 = 3 THEN $f END FROM $rows", "a"},
		{"SELECT id, list_transform([a, b, a], lambda item: $f) FROM $rows", "item"},
		{"SELECT id, 1 FROM $rows WHERE id % 7 <> 0 AND hash($f) % 2 = 0", "a"},
		{"SELECT min(id), v FROM (SELECT id, $f AS v FROM $rows) GROUP BY v", "a"},
		{"SELECT id, lead($f, 3) OVER (ORDER BY id) FROM $rows", "a"},
	}
)

func drawScalar(t *rapid.T, f Family, host sqltests.Host) pair {
	shape, scalar := evenly(t, scalarShapes...), evenly(t, slices.Concat(pick(f.IsArrow, arrowScalars, goScalars), commonScalars)...)
	return scalar.within(shape.template).replace("$try", pick(host.Loaded, "(try_risky", "TRY(risky"), "$a", shape.a, "$weight", f.Type.Weight(shape.a))
}

var aggregateShapes = []struct{ template, modifier string }{
	{"SELECT 0, $f FROM $rows", ""},
	{"SELECT 0, $f FROM $rows WHERE id < 0", ""},
	{"SELECT id % 7, $f FROM $rows GROUP BY 1", ""},
	{"SELECT id % 7, $f FROM $rows GROUP BY 1", "FILTER (c)"},
	{"SELECT min(id), $f FROM $rows GROUP BY (id % 3001)::VARCHAR", ""},
	{"SELECT coalesce(g, -1), $f FROM (SELECT *, id % 5 AS g FROM $rows) GROUP BY ROLLUP (g)", ""},
	{"SELECT id, $f FROM $rows", "OVER (PARTITION BY id // 4 ORDER BY id ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)"},
	{"SELECT id, $f FROM $rows", "OVER (PARTITION BY id // 6 ORDER BY id)"},
	{"SELECT id, $f FROM $rows", "OVER (ORDER BY id ROWS BETWEEN 2 PRECEDING AND 1 FOLLOWING EXCLUDE CURRENT ROW)"},
	{"SELECT id, $f FROM $rows WHERE id < 150", "OVER (ORDER BY id ROWS BETWEEN 40 PRECEDING AND 3 PRECEDING)"},
}

func drawAggregate(t *rapid.T, _ Family, host sqltests.Host) pair {
	shape, isNative := evenly(t, aggregateShapes...), evenly(t, true, true, false) && !strings.HasPrefix(host.Version, "v1.")
	inOrder := pick(strings.HasPrefix(shape.modifier, "OVER"), "", " ORDER BY id")
	ids, values := "list(id"+inOrder+") $m", "list(a"+inOrder+") $m"
	p := pair{pick(isNative, "seen(latest#(id, a) $m)", "seen(list_latest#("+ids+", "+values+"))"), "arg_max(seen(a), id) $m"}
	// In a long frame, DuckDB's segment tree keeps no order for a function from an extension.
	if evenly(t, false, true) && !strings.Contains(shape.modifier, "40 PRECEDING") {
		p = pair{pick(isNative, "seen(collect#(a"+inOrder+") $m)", "seen(list_collect#("+values+"))"), "seen(" + values + ")"}
	}
	return p.within(shape.template).replace("$m", shape.modifier)
}

func drawMap(t *rapid.T, _ Family, _ sqltests.Host) pair {
	return pair{
		"SELECT r.id, r.a FROM (SELECT unnest(copies#(id, a)) AS r FROM $rows)",
		"SELECT id, a FROM $rows, range(2) copy(n) WHERE n < id % 3",
	}.within(evenly(t, projections...))
}

// projections are ways to use a relation (id, a).
var projections = []string{
	"SELECT id, seen(a) FROM ($f)",
	"SELECT id, seen(a) FROM ($f)",
	"SELECT 0, seen(a) FROM ($f)",
	"SELECT id, 0 FROM ($f)",
	"SELECT count(*), 0 FROM ($f)",
	"SELECT id, seen(a) FROM ($f) WHERE id % 3 = 1 ORDER BY id DESC",
	"SELECT l.id, concat(seen(l.a), seen(r.a)) FROM ($f) l JOIN ($f) r ON l.id = r.id + 1",
}

// drawUnpack reads the variable items.
func drawUnpack(t *rapid.T, _ Family, _ sqltests.Host) pair {
	return pair{
		fmt.Sprintf("FROM unpack#(getvariable('items')%s)", evenly(t, "", ", batch := 65")),
		"SELECT unnest(range(len(items))) AS id, unnest(items) AS a FROM (SELECT getvariable('items') AS items)",
	}.within(evenly(t, projections...))
}
