package sqltext

import (
	"errors"
	"io"
	"testing"
)

// The doubles have every exponent, many digits and few, and lie on both sides of each power of ten and of two.
const doubles = `
	FROM (SELECT (hash(i) % 9007199254740992) * pow(2, i % 2045 - 1074) AS x FROM range(200000) r(i)
	UNION ALL SELECT (hash(i) % 100000) * pow(10, i % 50 - 25) FROM range(100000) r(i)
	UNION ALL SELECT (hash(i) % 9007199254740992) / pow(2, i % 12) FROM range(50000) r(i)
	UNION ALL SELECT unnest([x, nextafter(x, 0), nextafter(x, 'inf'::DOUBLE)]) FROM (
		SELECT ('1e' || i)::DOUBLE AS x FROM range(-323, 309) r(i) UNION ALL SELECT pow(2, i) FROM range(-1074, 1024) r(i))
	UNION ALL SELECT unnest(['0', 'inf', 'nan', '1.7976931348623157e308']::DOUBLE[]))`

func connect(t *testing.T) *Conn {
	t.Helper()
	db, err := Open("", map[string]string{"autoinstall_known_extensions": "false"})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	conn, err := db.Connect(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return conn
}

func TestLargeValuesMakeSmallBatches(t *testing.T) {
	conn := connect(t)
	for value, want := range map[string]int{"i": 4, "repeat('x', 1000) || i": 1, "range(i, i + 100)": 1} {
		err := conn.Run(t.Context(), "SELECT "+value+" FROM range(4 * 2048) r(i)", func(result *Result) error {
			batch, err := result.Next()
			if err != nil {
				return err
			}
			defer batch.Close()
			if len(batch.fetched) != want {
				t.Errorf("a batch of %s has %d chunks, want %d", value, len(batch.fetched), want)
			}
			return nil
		})
		if err != nil {
			t.Error(err)
		}
	}
}

func TestDoublesReadAsDuckDBCastsThem(t *testing.T) {
	rows, wrong := 0, 0
	err := connect(t).Run(t.Context(), "SELECT y, y::VARCHAR FROM (SELECT unnest([x, -x]) AS y"+doubles+")", func(result *Result) error {
		for {
			batch, err := result.Next()
			if err != nil {
				return err
			}
			defer batch.Close()
			chunks, err := batch.Render()
			if err != nil {
				return err
			}
			for _, chunk := range chunks {
				for row := range chunk.Rows {
					if got, want := string(chunk.Vectors[0].Text(row)), string(chunk.Vectors[1].Text(row)); got != want {
						if wrong++; wrong < 10 {
							t.Errorf("got %s, want %s", got, want)
						}
					}
				}
				rows += chunk.Rows
			}
		}
	})
	if !errors.Is(err, io.EOF) || rows < 700_000 || wrong > 0 {
		t.Errorf("%d of %d rows differ; error %v", wrong, rows, err)
	}
}
