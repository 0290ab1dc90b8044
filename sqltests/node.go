package sqltests

import (
	"context"
	_ "embed" // for node.js
	"encoding/json"
	"sync"

	"github.com/pintail-go/pintail/internal/sqlsplit"
)

//go:embed node.js
var nodeScript string

// Node returns an engine that starts program, a node command, for each database and loads the
// extension files into it. The DuckDB is that of the package @duckdb/node-api, which Node finds
// from the working folder or through NODE_PATH.
func Node(program string, extensions ...string) Engine { return node{program, extensions} }

type node struct {
	program    string
	extensions []string
}

// nodeRequest and nodeReply are the lines of JSON that node.js reads and writes.
type nodeRequest struct {
	ID         int               `json:"id"`
	Action     string            `json:"action"`
	Path       string            `json:"path,omitempty"`
	Settings   map[string]string `json:"settings,omitempty"`
	Connection int               `json:"connection,omitempty"`
	Statements []string          `json:"statements,omitempty"`
}

type nodeReply struct {
	ID     int
	Error  string
	Types  []string
	Values []string
}

func (n node) Open(ctx context.Context, path string, settings map[string]string) (Database, error) {
	p, err := startProcess(n.program, "--eval", nodeScript)
	if err != nil {
		return nil, err
	}
	db := &nodeDatabase{process: p, silent: make(chan struct{}), waiting: map[int]chan nodeReply{}}
	go db.dispatch()
	if err := db.open(ctx, nodeRequest{Action: "open", Path: path, Settings: settings}, n.extensions); err != nil {
		_ = db.Close()
		return nil, err
	}
	return db, nil
}

type nodeDatabase struct {
	*process
	host    Host
	silent  chan struct{} // closed when no more replies will come
	writing sync.Mutex

	mu      sync.Mutex
	lastID  int
	waiting map[int]chan nodeReply
}

func (d *nodeDatabase) open(ctx context.Context, request nodeRequest, extensions []string) error {
	if _, err := d.call(ctx, request); err != nil {
		return err
	}
	conn, err := d.Connect(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	d.host, err = loadInto(ctx, conn, extensions)
	return err
}

func (d *nodeDatabase) Host() Host { return d.host }

func (d *nodeDatabase) Connect(ctx context.Context) (Conn, error) {
	reply, err := d.call(ctx, nodeRequest{Action: "connect"})
	return nodeConn{d, reply.ID}, err
}

// dispatch hands each reply to its caller; connections run side by side.
func (d *nodeDatabase) dispatch() {
	defer close(d.silent)
	for {
		line, err := d.stdout.ReadBytes('\n')
		if err != nil {
			return
		}
		var reply nodeReply
		if json.Unmarshal(line, &reply) != nil {
			continue // something that DuckDB or the extension printed
		}
		d.mu.Lock()
		if caller, ok := d.waiting[reply.ID]; ok {
			delete(d.waiting, reply.ID)
			caller <- reply
		}
		d.mu.Unlock()
	}
}

func (d *nodeDatabase) call(ctx context.Context, request nodeRequest) (nodeReply, error) {
	defer d.killWith(ctx)()
	replies := make(chan nodeReply, 1)
	d.mu.Lock()
	d.lastID++
	request.ID, d.waiting[d.lastID] = d.lastID, replies
	d.mu.Unlock()
	d.writing.Lock()
	err := json.NewEncoder(d.stdin).Encode(request)
	d.writing.Unlock()
	if err != nil {
		return nodeReply{}, d.ended(ctx)
	}
	select {
	case <-d.silent:
		return nodeReply{}, d.ended(ctx)
	case reply := <-replies:
		if reply.Error != "" {
			return reply, SQLError(reply.Error)
		}
		return reply, nil
	}
}

type nodeConn struct {
	db *nodeDatabase
	id int
}

func (c nodeConn) Exec(ctx context.Context, sql string) error {
	_, err := c.db.call(ctx, nodeRequest{Action: "exec", Connection: c.id, Statements: sqlsplit.Statements(sql)})
	return err
}

func (c nodeConn) Query(ctx context.Context, sql string) (*Result, error) {
	reply, err := c.db.call(ctx, nodeRequest{Action: "query", Connection: c.id, Statements: sqlsplit.Statements(sql)})
	result := &Result{Values: reply.Values}
	for _, name := range reply.Types {
		result.Columns = append(result.Columns, kindNamed(name))
	}
	return result, err
}

func (c nodeConn) Close() error {
	_, err := c.db.call(context.Background(), nodeRequest{Action: "disconnect", Connection: c.id})
	return err
}
