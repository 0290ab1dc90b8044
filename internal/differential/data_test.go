package differential

import (
	"fmt"
	"strings"

	"pgregory.net/rapid"

	"github.com/pintail-go/pintail/internal/column"
)

// leafValues lists, as text, the edges of each type that is not an integer.
var leafValues = map[string]string{
	"BOOLEAN":        "true|false",
	"FLOAT":          "0|-0.0|1.5|-3.4e38|1e-45|nan|inf",
	"DOUBLE":         "0|-0.0|0.1|-1.7e308|5e-324|nan|-inf",
	"HUGEINT":        "0|-1|18446744073709551616|-9223372036854775809|99999999999999999999999999999999999999",
	"UHUGEINT":       "0|1|18446744073709551616|340282366920938463463374607431768211455",
	"BIGNUM":         "0|-1|255|256|-340282366920938463463374607431768211456000",
	"DECIMAL(4,1)":   "0|-999.9|999.9|0.1",
	"DECIMAL(9,2)":   "0|-9999999.99|9999999.99|0.01|12.5",
	"DECIMAL(18,0)":  "0|-999999999999999999|999999999999999999|7",
	"DECIMAL(38,10)": "0|-9999999999999999999999999999.9999999999|922337203.6854775808|-0.0000000001",
	"DATE":           "1970-01-01|1969-12-31|2024-02-29|0001-01-01|5877641-06-25|infinity|-infinity",
	"TIME":           "00:00:00|12:34:56.789012|24:00:00",
	"TIME_NS":        "00:00:00|12:34:56.789012345",
	"TIMETZ":         "00:00:00+15:59:59|12:34:56.789-03:30|24:00:00-15:59:59",
	"TIMESTAMP":      "1970-01-01|1969-12-31 23:59:59.999999|2024-02-29 12:00:00.000001|294246-01-01|infinity|-infinity",
	"TIMESTAMP_S":    "1970-01-01|1969-12-31 23:59:59|9999-12-31 23:59:59|infinity",
	"TIMESTAMP_MS":   "1970-01-01|1969-12-31 23:59:59.999|9999-12-31 23:59:59.001|-infinity",
	"TIMESTAMP_NS":   "1970-01-01|1969-12-31 23:59:59.999999999|2262-04-11 23:47:16.854775806|infinity",
	"TIMESTAMPTZ":    "1970-01-01 00:00:00+00|1969-12-31 23:59:59.999999+00|2024-02-29 12:00:00+05:30|infinity",
	"INTERVAL":       "0 days|1 month -1 day|30 days|-100 years 1 microsecond|2000000 hours",
	"UUID":           "00000000-0000-0000-0000-000000000000|ffffffff-ffff-ffff-ffff-ffffffffffff|7f3c2a10-89ab-4def-8123-456789abcdef",
	"BIT":            "0|1|10101010|101010101|0000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000001",
}

func integerValues(t *column.Type) string {
	bits := 8 * t.Size
	if t.Kind == column.Uint {
		return fmt.Sprintf("0|1|2|100|%d|%d", uint64(1)<<(bits-1), ^uint64(0)>>(64-bits))
	}
	return fmt.Sprintf("0|1|-1|100|%d|%d", t.Largest(), -t.Largest()-1)
}

// leafValue returns SQL for a value that follows from h, a UBIGINT.
func leafValue(name, h string) string {
	t, _ := column.ParseLeaf(name)
	values, listed := leafValues[name]
	switch {
	case listed:
	case t.Kind == column.String || t.Kind == column.Blob:
		// Lengths cross the 12 bytes that fit in a row, and some are long.
		text := fmt.Sprintf("left(%[1]s::VARCHAR || chr(0) || 'é鴨', (%[1]s %% 27)::INTEGER) || repeat('ü', CASE WHEN %[1]s %% 23 = 0 THEN 300 ELSE 0 END)", h)
		return pick(t.Kind == column.String, text, fmt.Sprintf(`encode(%s) || CASE WHEN %s %% 5 = 0 THEN '\xFF'::BLOB ELSE ''::BLOB END`, text, h))
	case t.Kind == column.Enum:
		values = strings.Join(t.Members, "|")
	default:
		values = integerValues(t)
	}
	return fmt.Sprintf("(string_split('%s', '|')::%s[])[1 + (%s %% %d)::INTEGER]", values, name, h, 1+strings.Count(values, "|"))
}

// valuer writes SQL for values. Every holes-th child that may be NULL is, or none if it is 0.
type valuer struct{ holes, longest int }

func (v valuer) child(c Child, h string) string {
	value := v.value(c.Type, h)
	if !c.Nullable || v.holes == 0 {
		return value
	}
	return fmt.Sprintf("CASE WHEN (%s >> 20) %% %d <> 0 THEN %s END", h, v.holes, value)
}

func (v valuer) value(t *Type, h string) string {
	k := fmt.Sprint("k", len(t.String()))
	each := func(list string, c Child) string {
		inner := valuer{v.holes, 4}
		return fmt.Sprintf("list_transform(%s, lambda %s: %s)", list, k, inner.child(c, fmt.Sprintf("hash(%s, %s)", h, k)))
	}
	some := fmt.Sprintf("range((%s %% %d)::BIGINT)", h, v.longest)
	var parts []string
	for i, c := range t.Children {
		parts = append(parts, c.Label+" := "+v.child(c, fmt.Sprintf("hash(%s, %d)", h, i)))
	}
	switch t.Kind {
	case List:
		return each(some, t.Children[0])
	case Array:
		return each(fmt.Sprintf("range(%d)", t.Length), t.Children[0])
	case Map: // with its keys in order, as a Go map is written
		keys := "list_sort(list_distinct(" + each(some, t.Children[0]) + "))"
		return fmt.Sprintf("map(%s, %s)", keys, each(keys, t.Children[1]))
	case Struct:
		return "struct_pack(" + strings.Join(parts, ", ") + ")"
	case Union:
		return fmt.Sprintf("CASE WHEN %s %% 2 = 0 THEN union_value(%s)::%s ELSE union_value(%s)::%[3]s END", h, parts[0], t.SQL(false), parts[1])
	}
	return leafValue(t.Name, h)
}

// nullPatterns are conditions on id under which a column is NULL.
var nullPatterns = []string{
	"false", "false", "true", "id % 2 = 0", "hash(id, 1) % 10 = 0", "hash(id, 2) % 10 <> 0", "id // 64 % 2 = 1", "id % 2048 IN (0, 63, 64, 2047)", "id >= 2048",
}

// drawTable returns SQL that fills the table t(id, c, a, b), where a and b are of a type,
// and the variable k with one value of a. The table may be compressed.
func drawTable(t *rapid.T, typ *Type) string {
	rows, distinct := evenly(t, 1, 2, 63, 65, 300, 300, 2048, 2049, 4200), evenly(t, 1, 7, 7, 1000, 1<<30)
	v := valuer{holes: evenly(t, 0, 1, 2, 9), longest: pick(rows < 100, evenly(t, 5, 200), 5)}
	salt := rapid.IntRange(0, 1000).Draw(t, "salt")
	nullable := func(value string) string {
		return fmt.Sprintf("CASE WHEN NOT (%s) THEN %s END", evenly(t, nullPatterns...), value)
	}
	return fmt.Sprintf(`CREATE OR REPLACE TABLE t AS SELECT id, %s AS c, (%s)::%s AS a, (%s)::%[3]s AS b
FROM (SELECT id, hash(id %% %[5]d, %[6]d) AS ha, hash(id %% %[5]d, -1 - %[6]d) AS hb FROM range(%[7]d) r(id));
%[8]s SET VARIABLE k = (SELECT a FROM t WHERE id = %[9]d)`,
		evenly(t, "hash(id, 3) % 2 = 0", nullable("hash(id, 3) % 2 = 0")), nullable(v.value(typ, "ha")), typ, nullable(v.value(typ, "hb")),
		distinct, salt, rows, evenly(t, "", "CHECKPOINT;"), salt%rows)
}

// sources turn rows (id, c, a, b) into others, with distinct ids, in vectors of other forms.
var sources = []string{
	"FROM $rows",
	"FROM $rows WHERE hash(id, 4) % 3 <> 0",
	"FROM $rows WHERE id % 700 = 0",
	"FROM $rows WHERE a IS NOT NULL OR id = 0",
	"SELECT id, c, getvariable('k')::$type AS a, b FROM $rows",
	"SELECT id, true AS c, getvariable('k')::$type AS a, getvariable('k')::$type AS b FROM $rows",
	"SELECT id, c, a, NULL::$type AS b FROM $rows",
	"SELECT 2 * l.id + r.id AS id, l.c, r.a, l.b FROM $rows l, (FROM t WHERE id < 2) r",
	"SELECT l.id, r.c, r.a, l.b FROM $rows l JOIN t r ON l.id % 50 = r.id",
	"SELECT l.id, l.c, r.a, r.b FROM $rows l LEFT JOIN t r ON l.id * 3 = r.id",
	"SELECT 2 * id + unnest([0, 1]) AS id, c, unnest([a, b]) AS a, b FROM $rows",
	"SELECT id, c, [a, b, a][2:][1 + id % 3] AS a, struct_extract({'x': a}, 'x') AS b FROM $rows",
	"SELECT id, c, lag(a) OVER (ORDER BY id) AS a, b FROM $rows",
	"SELECT id // 2 AS id, first(c ORDER BY id) AS c, first(a ORDER BY id) AS a, last(b ORDER BY id) AS b FROM $rows GROUP BY 1",
	"FROM $rows ORDER BY hash(id), id LIMIT 2100",
	"FROM $rows ORDER BY id LIMIT 5000 OFFSET (SELECT count(*) // 3 FROM t)",
	"SELECT 2 * id AS id, c, a, b FROM $rows UNION ALL SELECT 2 * id + 1, c, b, a FROM t",
}

// drawRows returns a subquery of rows (id, c, a, b) over the table t.
func drawRows(t *rapid.T, typ *Type) string {
	rows := "t"
	for range evenly(t, 1, 1, 2) {
		rows = "(" + strings.NewReplacer("$rows", rows, "$type", typ.String()).Replace(evenly(t, sources...)) + ")"
	}
	return rows
}
