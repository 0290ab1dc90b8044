package duck_test

import (
	"database/sql"
	"fmt"
	"math"
	"math/big"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/google/uuid"

	"github.com/pintail-go/pintail/adapt"
	"github.com/pintail-go/pintail/ext"
	"github.com/pintail-go/pintail/ext/duck"
)

// identities returns a row function and a kernel that change nothing.
func identities[T any](declared string) func(name string) []ext.Def {
	return func(name string) []ext.Def {
		return []ext.Def{
			ext.Func1(name+"_row", echo[T]).Takes(declared).Returns(declared),
			ext.Kernel(name+"_kernel", echoKernel[T]).Takes(declared).Returns(declared),
		}
	}
}

func enumOf(n int) string {
	members := make([]string, n)
	for i := range members {
		members[i] = fmt.Sprintf("'enum_%d'", i)
	}
	return "ENUM(" + strings.Join(members, ", ") + ")"
}

type (
	ab struct {
		A *int32
		B sql.NullString
	}
	abLists struct {
		A *[]*int32
		B sql.Null[[]*string]
	}
)

var allTypes = map[string]func(string) []ext.Def{
	"bool": identities[bool](""), "tinyint": identities[int8](""), "smallint": identities[int16](""), "int": identities[int32](""), "bigint": identities[int64](""),
	"utinyint": identities[uint8](""), "usmallint": identities[uint16](""), "uint": identities[uint32](""), "ubigint": identities[uint64](""),
	"hugeint": identities[*big.Int](""), "uhugeint": identities[*big.Int]("UHUGEINT"), "bignum": identities[*big.Int]("BIGNUM"),
	"float": identities[float32](""), "double": identities[float64](""),
	"dec_4_1": identities[adapt.Decimal]("DECIMAL(4,1)"), "dec_9_4": identities[adapt.Decimal]("DECIMAL(9,4)"),
	"dec_18_6": identities[adapt.Decimal]("DECIMAL(18,6)"), "dec38_10": identities[adapt.Decimal]("DECIMAL(38,10)"),
	"date": identities[time.Time]("DATE"), "time": identities[adapt.Time](""), "time_ns": identities[adapt.TimeNS](""), "time_tz": identities[adapt.TimeTZ](""),
	"timestamp": identities[time.Time](""), "timestamp_s": identities[time.Time]("TIMESTAMP_S"), "timestamp_ms": identities[time.Time]("TIMESTAMP_MS"),
	"timestamp_ns": identities[time.Time]("TIMESTAMP_NS"), "timestamp_tz": identities[time.Time]("TIMESTAMPTZ"), "timestamp_tz_ns": identities[time.Time]("TIMESTAMPTZ_NS"),
	"uuid": identities[uuid.UUID](""), "interval": identities[adapt.Interval](""),
	"varchar": identities[string](""), "blob": identities[[]byte](""), "bit": identities[adapt.Bit](""), "geometry": identities[[]byte]("GEOMETRY"),
	"small_enum":  identities[string]("ENUM('DUCK_DUCK_ENUM', 'GOOSE')"),
	"medium_enum": identities[string](enumOf(300)), "large_enum": identities[uint32]("ENUM('enum_0', 'enum_69999')"),
	"int_array": identities[[]*int32](""), "double_array": identities[[]sql.Null[float64]](""), "varchar_array": identities[[]*string](""),
	"date_array": identities[[]*time.Time]("DATE"), "timestamp_array": identities[[]sql.NullTime](""), "timestamptz_array": identities[[]*time.Time]("TIMESTAMPTZ"),
	"nested_int_array": identities[[]*[]*int32](""),
	"struct":           identities[ab](""), "struct_of_arrays": identities[abLists](""), "array_of_structs": identities[[]*ab](""),
	"empty_struct": identities[struct{}](""),
	"tuple": identities[struct {
		V1 *int32
		V2 *string
	}](""),
	"map":             identities[map[string]string](""),
	"fixed_int_array": identities[[3]*int32](""), "fixed_varchar_array": identities[[3]*string](""),
	"fixed_nested_int_array": identities[[3]*[3]*int32](""), "fixed_nested_varchar_array": identities[[3]*[3]*string](""),
	"fixed_struct_array": identities[[3]ab](""), "struct_of_fixed_array": identities[struct {
		A [3]*int32
		B [3]*string
	}](""),
	"fixed_array_of_int_list": identities[[3][]*int32](""), "list_of_fixed_int_array": identities[[][3]*int32](""),
}

func TestAllTypesPassUnchanged(t *testing.T) {
	db := open(t)
	columns, err := duck.Fetch[struct{ ColumnName, ColumnType adapt.Vec[string] }](t.Context(), db.DB, "DESCRIBE FROM test_all_types()")
	if err != nil {
		t.Fatal(err)
	}
	var defs []ext.Def
	functions := map[string][]string{}
	for i, name := range columns.ColumnName.Values {
		reader, err := duck.Records(t.Context(), db.DB, fmt.Sprintf("SELECT %q x FROM test_all_types() LIMIT 0", name))
		if err != nil {
			wantError(t, err, "VARIANT")
			t.Logf("%s is refused: %v", name, err)
			continue
		}
		result, declared := reader.Schema().Field(0).Type, ""
		reader.Release()
		switch sqlType := columns.ColumnType.Values[i]; {
		case sqlType == "HUGEINT":
			result = adapt.ArrowType[adapt.HugeInt]()
		case strings.HasPrefix(sqlType, "ENUM"):
			declared = sqlType
		}
		defs = append(defs,
			ext.ArrowKernel(name+"_any", schemaOf(ext.Any), result, firstColumn).Returns(declared),
			ext.ArrowKernel(name+"_arrow", schemaOf(result), result, firstColumn).Returns(declared))
		functions[name] = []string{name + "_any", name + "_arrow"}
		if identities, ok := allTypes[name]; ok {
			defs, functions[name] = append(defs, identities(name)...), append(functions[name], name+"_row", name+"_kernel")
		} else if name != "union" {
			t.Errorf("no Go type is tried for %s %s", name, columns.ColumnType.Values[i])
		}
	}
	if err := duck.Register(t.Context(), db.DB, defs...); err != nil {
		t.Fatal(err)
	}
	for name, all := range functions {
		db.exec(fmt.Sprintf("CREATE OR REPLACE TABLE t AS SELECT row_number() OVER () k, %q x FROM test_all_types()", name))
		var checks []string
		for _, f := range all {
			checks = append(checks, f+"(x) IS DISTINCT FROM x")
			if name != "tuple" { // which comes back as a struct of v1 and v2
				checks = append(checks, "typeof("+f+"(x)) <> typeof(x)")
			}
		}
		changed := "SELECT count(*) > 0, count_if(" + strings.Join(checks, " OR ") + ") "
		db.want(changed+"FROM t", "true 0")
		db.want(changed+"FROM t JOIN range(7000) r(i) ON k = i % 4 WHERE i % 5 > 0", "true 0")
		db.want(changed+"FROM t, range(3000)", "true 0") // as constants
	}
}

func TestGoSeesWhatSQLPrints(t *testing.T) {
	db := open(t,
		ext.Func1("go_text", func(x any) string { return fmt.Sprint(x) }),
		ext.Func1("show_zoned", func(x adapt.TimeTZ) string { return fmt.Sprint(x.Time(), x.Offset()) }),
		ext.Func1("show_duration", time.Duration.String),
		ext.Func1("instant", func(x time.Time) string { return x.Format(time.RFC3339Nano) }),
		ext.Func1("finite", func(x time.Time) bool { return x.Before(adapt.Infinity) && x.After(adapt.NegativeInfinity) }))
	for _, name := range []string{"hugeint", "uhugeint", "bignum", "dec_9_4", "dec38_10", "uuid", "bit", "medium_enum"} {
		db.want(fmt.Sprintf("SELECT count_if(go_text(%q) = %[1]q::VARCHAR) FROM test_all_types()", name), "2")
	}
	db.want("SELECT go_text(-0.05), go_text(DATE '1969-12-31'), go_text(TIMESTAMP_NS '1969-12-31 23:59:59.000000001')",
		"-0.05 1969-12-31 00:00:00 +0000 UTC 1969-12-31 23:59:59.000000001 +0000 UTC")
	db.want("SELECT go_text(INTERVAL '1 month 2 days 3 ms'), go_text(union_value(k := 2)), go_text(row(1, 'a'))", "{1 2 3000} map[k:2] map[v1:1 v2:a]")
	db.want("SELECT show_zoned('00:00:01-02:00'), show_duration(INTERVAL '1 day 1 ms')", "1000000 -7200 24h0m0.001s")
	db.want("SELECT finite(DATE 'infinity'), finite(TIMESTAMP '-infinity'), finite(TIMESTAMP '294247-01-10')", "false false true")
	db.want("SELECT instant(TIMESTAMP_NS '2020-01-01 00:00:00.000000999'), instant(TIMESTAMPTZ '2020-01-01 01:00:00+01'), instant('2020-01-01 00:00:00.5')",
		"2020-01-01T00:00:00.000000999Z 2020-01-01T00:00:00Z 2020-01-01T00:00:00.5Z")
	db.fails("SELECT instant('soon')", "instant: argument 1 is VARCHAR", "cast it to TIMESTAMP")
	db.fails("SELECT instant(1)", "instant: argument 1 is INTEGER", "cast it to TIMESTAMP")
}

func constant[T any](name string, value T) ext.Def { return ext.Func0(name, func() T { return value }) }

type mood string

func (mood) SQLType() string { return "ENUM('sad', 'it''s fine')" }

func TestNoValueIsSilentlyChanged(t *testing.T) {
	type entries = []adapt.Entry[*float64, int]
	zero, negativeZero := 0.0, math.Copysign(0, -1)
	db := open(t,
		ext.Func1("cents", echo[int64]).Takes("DECIMAL(10,2)"),
		ext.Func1("duration", echo[time.Duration]),
		ext.Func1("hash4", echo[[4]byte]),
		ext.Func1("values_of", echo[[]float64]),
		ext.Func1("point", echo[struct{ X, Y int }]),
		ext.Func1("lookup", echo[map[string]int]),
		ext.Func1("triple", echo[[3]int]),
		ext.Func1("feel", func(s string) []mood { return []mood{mood(s)} }),
		constant("wide", adapt.NewDecimal(100000, 1)).Returns("DECIMAL(5,1)"),
		constant("fine", adapt.NewDecimal(1239, 3)).Returns("DECIMAL(5,2)"),
		constant("raw_wide", int64(10000)).Returns("DECIMAL(4,0)"),
		constant("too_big", new(big.Int).Lsh(big.NewInt(1), 127)),
		constant("nanos", time.Unix(0, 1)),
		constant("far", time.Date(3000, 1, 1, 0, 0, 0, 0, time.UTC)).Returns("TIMESTAMP_NS"),
		constant("noon", time.Date(2020, 1, 1, 12, 0, 0, 0, time.UTC)).Returns("DATE"),
		constant("local_day", time.Date(2020, 1, 1, 0, 0, 0, 0, time.FixedZone("east", 3600))).Returns("DATE"),
		constant("brief", time.Nanosecond),
		constant("late", adapt.Time(25*3600e6)),
		constant("zoned", adapt.NewTimeTZ(0, 17*3600)),
		constant("code", uint8(2)).Returns("ENUM('a', 'b')"),
		constant("not_json", "{").Returns("JSON"),
		constant("not_bits", adapt.Bit("012")),
		constant("twice", entries{{Key: &zero}, {Key: &negativeZero}}),
		constant("null_key", entries{{}}))
	db.want("SELECT cents(1.5), cents(2), cents(1.230::DECIMAL(30,5)), local_day(), feel('it''s fine')", "150 200 123 2020-01-01 ['it\\'s fine']")
	for query, message := range map[string]string{
		"cents(1.239::DECIMAL(30,5))": "argument 1 holds 1.23900, which does not fit DECIMAL(10,2)",
		"cents(123456789012.5)":       "does not fit DECIMAL(10,2)",
		"cents('text')":               "argument 1 is VARCHAR, which does not match Go's int64 (DECIMAL(10,2)); cast it to DECIMAL(10,2)",
		"duration(INTERVAL 1 MONTH)":  "1 months",
		"hash4('abc')":                "holds 3 bytes, which do not fit Go's [4]uint8",
		"values_of([1, NULL])":        "argument 1 holds a NULL element, but its Go type is []float64; use []sql.Null[float64]",
		"point({x: 1, y: NULL})":      `has a field "y" that holds NULL, but its Go type is int; use sql.Null[int]`,
		"lookup(MAP {'a': NULL})":     "use map[string]sql.Null[int]",
		"triple([1, NULL, 3])":        "use [3]sql.Null[int]",
		"feel('happy')":               `holds "happy", which is not a member`,
		"wide()":                      "holds 10000.0, which does not fit DECIMAL(5,1)",
		"fine()":                      "holds 1.239, which does not fit DECIMAL(5,2)",
		"raw_wide()":                  "holds 10000, which does not fit DECIMAL(4,0)",
		"too_big()":                   "does not fit HUGEINT",
		"nanos()":                     "finer than TIMESTAMP; truncate it",
		"far()":                       "does not fit TIMESTAMP_NS",
		"noon()":                      "finer than DATE",
		"brief()":                     "does not fit INTERVAL",
		"late()":                      "does not fit TIME",
		"zoned()":                     "does not fit TIMETZ",
		"code()":                      "the code 2",
		"not_json()":                  "does not fit JSON",
		"not_bits()":                  "does not fit BIT",
		"twice()":                     "a map with a duplicate key",
		"null_key()":                  "a map with a NULL key",
	} {
		name, _, _ := strings.Cut(query, "(")
		db.fails("SELECT "+query, name+": ", message)
	}
}

func TestNestedValues(t *testing.T) {
	type za struct{ Z, A int64 }
	type items = adapt.List[adapt.Struct[struct {
		N adapt.Vec[int64]
		S adapt.Vec[string]
	}]]
	db := open(t,
		ext.Func1("pair", func(x int64) za { return za{A: x, Z: 2 * x} }),
		ext.Func1("minus", func(s za) int64 { return s.Z - s.A }),
		ext.Func1("triple", func(x int64) [3]za { return [3]za{{x, x}} }),
		ext.Func1("nullable", echo[[]sql.Null[int32]]),
		ext.Func2("nth", func(xs []int64, i int) int64 { return xs[i] }),
		ext.Kernel("grow", func(in *one[int], out *items) error {
			fields := &out.Items.Fields
			for i, n := range in.X.Values {
				out.Spans[i] = adapt.Span{Offset: fields.N.Len(), Length: n}
				for k := range n {
					fields.S.Append("a string past twelve bytes")
					fields.N.Append(int64(k))
					out.Items.Validity.Resize(fields.N.Len())
					if k%3 == 0 {
						out.Items.Validity.SetNull(fields.N.Len() - 1)
					}
				}
			}
			return nil
		}),
		ext.Kernel("flat_sum", func(in *struct{ L adapt.List[adapt.Vec[int64]] }, out *adapt.Vec[int64]) error {
			for i := range out.Values {
				for k, end := in.L.Range(i); k < end; k++ {
					if !in.L.Items.IsNull(k) {
						out.Values[i] += in.L.Items.Values[k]
					}
				}
			}
			return nil
		}),
		ext.Kernel("bad_span", func(_ *one[int], out *adapt.List[adapt.Vec[int]]) error { out.Spans[0].Length = 1; return nil }),
		ext.Kernel("width", func(in *struct{ V adapt.Floats }, out *adapt.Vec[string]) error {
			for i := range out.Values {
				if in.V.F32 != nil {
					out.Values[i] = fmt.Sprint(32, in.V.F32[i])
				} else {
					out.Values[i] = fmt.Sprint(64, in.V.F64[i])
				}
			}
			return nil
		}))
	db.want("SELECT pair(x) IS NULL, pair(x).a, triple(x)[1].z FROM (VALUES (1), (NULL)) t(x)", "false 1 1; true NULL NULL")
	db.want("SELECT pair(1), minus({a: 1, z: 5})", "{'z': 2, 'a': 1} 4")
	db.want("SELECT nullable([NULL, NULL, NULL, NULL]::INT[])", "[NULL, NULL, NULL, NULL]")
	db.exec("CREATE TABLE o AS SELECT i, triple(nullif(i % 3, 0)) x, [NULL, i, i + 1, NULL] l FROM range(5000) t(i)")
	db.want("SELECT count(x), sum(x[1].a) FROM o", "3333 4999")
	// Items that no row of the batch uses must cause no error.
	db.want("SELECT sum(nth(l[2:3], 1)), sum(flat_sum(l[1:2])) FROM o WHERE i % 2 = 0", "6250000 6247500")
	db.want("SELECT nth(l, i) FROM (VALUES ([NULL, 1], NULL), ([2], 0)) t(l, i)", "NULL; 2")
	db.want("SELECT count(s), count(s.n), count(s.s), sum(s.n) FROM (SELECT unnest(grow(5000 + i - i)) s FROM range(10) t(i))", "33330 33330 33330 83316670")
	db.fails("SELECT bad_span(1)", "bad_span: the result has a list of 1 items at offset 0, but only 0 items")
	db.want("SELECT width([1, 2]::FLOAT[2]), width([1.5]), width([1]::DOUBLE[]), width([]), width(NULL)", "32 [1 2] 64 [1.5] 64 [1] 64 [] NULL")
	db.fails("SELECT width(1)", "width: argument 1 (v) is INTEGER, which does not match")
}

func TestEmbeddedStructsAreFlattened(t *testing.T) {
	type base struct {
		ID int `pintail:",named"`
	}
	type row struct {
		N int
		base
	}
	db := open(t, ext.Func1("f", func(r row) row { return row{r.ID, base{r.N}} }), describe("g", row{base: base{ID: 9}}))
	db.want("SELECT f({id: 1, n: 2}), * FROM g(3)", "{'n': 1, 'id': 2} {3 {9}}")
	got, err := duck.Fetch[struct {
		N adapt.Vec[int32]
		one[int32]
	}](t.Context(), db.DB, "SELECT 1 x, 2 n")
	if err != nil || got.X.Values[0] != 1 || got.N.Values[0] != 2 {
		t.Errorf("%v, %v", got, err)
	}
}

func schemaOf(types ...arrow.DataType) *arrow.Schema {
	fields := make([]arrow.Field, len(types))
	for i, dt := range types {
		fields[i] = arrow.Field{Name: string(rune('x' + i)), Type: dt, Nullable: true}
	}
	return arrow.NewSchema(fields, nil)
}

func firstColumn(record arrow.RecordBatch) (arrow.Array, error) {
	record.Column(0).Retain()
	return record.Column(0), nil
}
