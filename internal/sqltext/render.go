package sqltext

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"

	bindings "github.com/duckdb/duckdb-go-bindings"
)

// sharedRenderers lives in a private database, so that rendering leaves no trace in the catalog,
// logs or transactions of the one under test. With one thread, each cast runs on its caller's.
var sharedRenderers = sync.OnceValues(func() (*rendererPool, error) {
	db, err := Open("", map[string]string{"threads": "1", "enable_external_access": "false"})
	if err != nil {
		return nil, err
	}
	return newRendererPool(db, runtime.GOMAXPROCS(0))
})

// Warm starts to open the database that renders values, so that the first result need not wait.
func Warm() {
	go func() { _, _ = sharedRenderers() }() // Render reports the error
}

// rendererPool holds connections that cast batches to text.
type rendererPool struct {
	db   *DB
	idle chan *renderer
}

type renderer struct {
	conn     *Conn
	locale   locale
	castList string // what prepared selects
	prepared bindings.PreparedStatement
}

func newRendererPool(db *DB, maxIdle int) (*rendererPool, error) {
	conn, err := db.Connect(context.Background())
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	return &rendererPool{db: db, idle: make(chan *renderer, maxIdle)}, conn.native(context.Background(), registerBatchScan)
}

func (p *rendererPool) render(batch *Batch) error {
	r, err := p.take()
	if err != nil {
		return err
	}
	if err = r.render(batch); err == nil {
		select {
		case p.idle <- r:
			return nil
		default:
		}
	}
	bindings.DestroyPrepare(&r.prepared)
	return errors.Join(err, r.conn.Close())
}

func (p *rendererPool) take() (*renderer, error) {
	select {
	case r := <-p.idle:
		return r, nil
	default:
	}
	conn, err := p.db.Connect(context.Background())
	if err != nil {
		return nil, err
	}
	// There is nothing to optimize in a cast, and the optimizer is most of a small query's time.
	if err := conn.Run(context.Background(), "PRAGMA disable_optimizer", nil); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return &renderer{conn: conn}, nil
}

func (r *renderer) render(batch *Batch) error {
	if want := batch.result.locale; want != r.locale {
		set := fmt.Sprintf("SET SESSION TimeZone = %s; SET SESSION Calendar = %s", Quote(want.timeZone), Quote(want.calendar))
		if err := r.conn.Run(context.Background(), set, nil); err != nil {
			return err
		}
		r.locale = want
	}
	return r.conn.native(context.Background(), func(conn bindings.Connection) error {
		if castList := batch.result.castList(); castList != r.castList {
			bindings.DestroyPrepare(&r.prepared)
			// As its argument is a parameter, the scan is bound again for each batch's types.
			query := fmt.Sprintf("SELECT %s FROM %s($1)", castList, batchScanName)
			if bindings.Prepare(conn, query, &r.prepared) == bindings.StateError {
				return errors.New(bindings.PrepareError(r.prepared))
			}
			r.castList = castList
		}
		id, withdraw := offerBatch(batch)
		defer withdraw()
		var result bindings.Result
		defer bindings.DestroyResult(&result)
		bindings.BindUInt64(r.prepared, 1, id)
		if bindings.ExecutePrepared(r.prepared, &result) == bindings.StateError {
			return errors.New(bindings.ResultError(&result))
		}
		for chunk := bindings.FetchChunk(result); chunk.Ptr != nil; chunk = bindings.FetchChunk(result) {
			batch.rendered = append(batch.rendered, chunk)
		}
		return nil
	})
}

// Quote returns text as a SQL string literal.
func Quote(text string) string {
	return "'" + strings.ReplaceAll(text, "'", "''") + "'"
}
