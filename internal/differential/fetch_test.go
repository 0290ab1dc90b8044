package differential

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/pintail-go/pintail/adapt"
	"github.com/pintail-go/pintail/ext"
	"github.com/pintail-go/pintail/ext/duck"
)

// fetcher compares what Go reads with what SQL holds. The table function replay
// gives DuckDB the record batches back.
type fetcher struct {
	conn    *sql.Conn
	schema  *arrow.Schema
	batches []arrow.RecordBatch
}

func newFetcher(t *testing.T) *fetcher {
	db, err := sql.Open("duckdb", "?autoinstall_known_extensions=false")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	f := new(fetcher)
	err = duck.Register(t.Context(), db, ext.ArrowSource("replay", struct{}{}, func(context.Context, struct{}) (ext.ArrowScan, error) {
		return ext.ArrowScan{Schema: f.schema, Parts: 1, Open: func(context.Context, int, []int) (array.RecordReader, error) {
			return array.NewRecordReader(f.schema, f.batches)
		}}, nil
	}))
	if err == nil {
		f.conn, err = db.Conn(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = f.conn.Close() })
	must(t, f.run, setup)
	return f
}

// run returns the first column, through database/sql alone.
func (f *fetcher) run(query string) (values []string, err error) {
	rows, err := f.conn.QueryContext(context.Background(), query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for err == nil && rows.Next() {
		values = append(values, "")
		err = rows.Scan(&values[len(values)-1])
	}
	return values, errors.Join(err, rows.Err())
}

// draw makes a table and returns a query of (id, a) over it.
func (f *fetcher) draw(t *rapid.T, typ *Type) string {
	must(t, f.run, drawTable(t, typ))
	return "SELECT id, a FROM " + drawRows(t, typ)
}

// weights notes "id:weight" for each row of a Vec of any type.
func weights(all []string, ids []int64, vec any) []string {
	values, isNull := reflect.ValueOf(vec).FieldByName("Values"), vec.(interface{ IsNull(int) bool }).IsNull
	for i, id := range ids {
		var weight int64
		if !isNull(i) {
			weight = Weigh(values.Index(i).Interface())
		}
		all = append(all, fmt.Sprint(id, ":", weight))
	}
	return all
}

func (f *fetcher) wantWeights(t *rapid.T, typ *Type, query string, got map[string][]string) {
	want := must(t, f.run, "SELECT id || ':' || "+typ.Weight("a")+" FROM ("+query+")")
	slices.Sort(want)
	for _, way := range slices.Sorted(maps.Keys(got)) {
		if diff := cmp.Diff(want, slices.Sorted(slices.Values(got[way]))); diff != "" {
			t.Fatalf("%s (-SQL +Go):\n%s", way, diff)
		}
	}
}

// wantReplay cuts record batches at odd offsets and compares them with the query that they came from.
func (f *fetcher) wantReplay(t *rapid.T, query string, schema *arrow.Schema, batches ...arrow.RecordBatch) {
	f.schema, f.batches = schema, nil
	size := evenly[int64](t, 7, 333, 2048, 2051, 1<<20)
	for _, batch := range batches {
		for lo := int64(0); lo < batch.NumRows(); lo += size {
			f.batches = append(f.batches, batch.NewSlice(lo, min(lo+size, batch.NumRows())))
		}
	}
	// Arrow has no ENUM, and Records gives HUGEINT as a decimal.
	compare(t, f.run, pair{"SELECT id, cast_to_type(a, (SELECT a FROM t LIMIT 1)) AS a FROM replay()", query}.within(evenly(t, projections...)))
}

func check(t *rapid.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fetchAs[T any](t *rapid.T, f *fetcher) {
	ctx, typ := context.Background(), TypeFor[T]()
	query := f.draw(t, typ)
	whole, err := duck.Fetch[Rows[T]](ctx, f.conn, query)
	check(t, err)
	var streamed []string
	for batch, err := range duck.Batches[Rows[T]](ctx, f.conn, query) {
		check(t, err)
		streamed = weights(streamed, batch.ID.Values, batch.A)
	}
	f.wantWeights(t, typ, query, map[string][]string{"Fetch": weights(nil, whole.ID.Values, whole.A), "Batches": streamed})
	record, err := adapt.ToRecord(whole)
	check(t, err)
	f.wantReplay(t, query, record.Schema(), record)
}

func TestFetch(t *testing.T) {
	f := newFetcher(t)
	ways := []func(*rapid.T, *fetcher){
		fetchAs[bool], fetchAs[uint64], fetchAs[string], fetchAs[[]byte], fetchAs[time.Time], fetchAs[*big.Int], fetchAs[[]float32],
		fetchAs[[][]*string], fetchAs[[3]float64], fetchAs[map[int32]*string], fetchAs[Flat], fetchAs[Typed], fetchAs[Deep],
	}
	rapid.Check(t, func(t *rapid.T) { evenly(t, ways...)(t, f) })
}

func TestFetchOfAnyType(t *testing.T) {
	f := newFetcher(t)
	rapid.Check(t, func(t *rapid.T) {
		ctx, typ := context.Background(), drawTwin(t, evenly(t, 0, 1, 2, 3)).sql
		query := f.draw(t, typ)
		columns, err := duck.FetchColumns(ctx, f.conn, query)
		check(t, err)
		f.wantWeights(t, typ, query, map[string][]string{"FetchColumns": weights(nil, columns["id"].(adapt.Vec[int64]).Values, columns["a"])})
		reader, err := duck.Records(ctx, f.conn, query)
		check(t, err)
		defer reader.Release()
		var batches []arrow.RecordBatch
		for reader.Next() {
			reader.RecordBatch().Retain()
			batches = append(batches, reader.RecordBatch())
		}
		check(t, reader.Err())
		f.wantReplay(t, query, reader.Schema(), batches...)
	})
}
