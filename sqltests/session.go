package sqltests

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/pintail-go/pintail/internal/sqlsplit"
	"github.com/pintail-go/pintail/internal/testfile"
)

// session owns the databases and connections of one file. It opens them when they are first used,
// so a file that starts with `load` pays for one database.
type session struct {
	engine Engine
	dir    string // {TEST_DIR}
	sqlite bool
	target testfile.Load

	mu          sync.Mutex
	databases   map[string]Database // "" is the one under test; a connection named db:con adds others
	connections map[string]Conn     // "" is the default one
	extensions  []string            // loaded by require
	settings    []string            // the statements that configured the default connection
}

func newSession(engine Engine, dir string, sqlite bool) *session {
	return &session{engine: engine, dir: dir, sqlite: sqlite, databases: map[string]Database{}, connections: map[string]Conn{}}
}

func (s *session) options(target testfile.Load) map[string]string {
	options := map[string]string{
		"autoinstall_known_extensions": "false",
		"autoload_known_extensions":    "false",
		"allow_unsigned_extensions":    "true",
		"allow_unredacted_secrets":     "true",
		"checkpoint_threshold":         "0b", // as in DuckDB's runner: each commit reaches the file
		"secret_directory":             filepath.Join(s.dir, "test_secret_dir"),
	}
	if target.Path == "" {
		options["temp_directory"] = filepath.Join(s.dir, "spill")
	}
	if target.ReadOnly {
		options["access_mode"] = "read_only"
	}
	if target.StorageVersion != "" {
		options["storage_compatibility_version"] = target.StorageVersion
	}
	return options
}

func (s *session) database(ctx context.Context, name string) (Database, error) {
	if db, ok := s.databases[name]; ok {
		return db, nil
	}
	var target testfile.Load
	if name == "" {
		target = s.target
	}
	db, err := s.engine.Open(ctx, target.Path, s.options(target))
	if err != nil {
		return nil, fmt.Errorf("cannot open the database: %w", asHostError(err))
	}
	s.databases[name] = db
	return db, nil
}

func (s *session) host(ctx context.Context) (Host, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	db, err := s.database(ctx, "")
	if err != nil {
		return Host{}, err
	}
	return db.Host(), nil
}

// connection returns the connection that a record names.
func (s *session) connection(ctx context.Context, name string) (Conn, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	database := ""
	if before, after, ok := strings.Cut(name, ":"); ok {
		database, name = before, after
	}
	if conn, ok := s.connections[name]; ok {
		return conn, nil
	}
	conn, err := s.connectTo(ctx, database)
	if err == nil {
		s.connections[name] = conn
	}
	return conn, err
}

// connect returns a new connection, which the caller closes.
func (s *session) connect(ctx context.Context) (Conn, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.connectTo(ctx, "")
}

func (s *session) connectTo(ctx context.Context, database string) (Conn, error) {
	db, err := s.database(ctx, database)
	if err != nil {
		return nil, err
	}
	conn, err := db.Connect(ctx)
	if errors.Is(err, errors.ErrUnsupported) {
		return nil, skip("the host has only one connection")
	} else if err != nil {
		return nil, err
	}
	var setup []string
	for _, extension := range s.extensions {
		setup = append(setup, "LOAD "+extension)
	}
	if s.sqlite {
		setup = append(setup, "SET integer_division = true")
	}
	if len(setup) > 0 {
		if err := conn.Exec(ctx, strings.Join(setup, ";")); err != nil {
			return nil, errors.Join(asHostError(err), conn.Close())
		}
	}
	return conn, nil
}

// asHostError keeps a failure to set up from passing for the error that a statement expects.
func asHostError(err error) error { return errors.New(err.Error()) }

var extensionName = regexp.MustCompile(`^[a-z_][a-z0-9_]*$`)

// loadExtension reports whether an extension is built in or installed. It downloads nothing.
func (s *session) loadExtension(ctx context.Context, name string) (bool, error) {
	if !extensionName.MatchString(name) {
		return false, fmt.Errorf("%q is not the name of an extension", name)
	}
	conn, err := s.connection(ctx, "")
	if err != nil {
		return false, err
	}
	if err := conn.Exec(ctx, "LOAD "+name); err != nil {
		if _, rejected := errors.AsType[SQLError](err); rejected {
			return false, nil
		}
		return false, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.extensions = append(s.extensions, name)
	return true, nil
}

var (
	mayConfigure = regexp.MustCompile(`(?i)^\s*(set|reset|use|pragma)\s`)
	configures   = regexp.MustCompile(`(?i)^((set|reset|use)\s|pragma\s+((enable|disable|force|verify)_|\w+\s*=))`)

	setsStorageVersion = regexp.MustCompile(`(?i)^set\s+storage_compatibility_version\s*(?:=|to)\s*'([^']*)'`)
)

// noteSettings remembers the settings that sql changed on the default connection, for restart and load.
func (s *session) noteSettings(sql string) {
	if !strings.Contains(sql, ";") && !mayConfigure.MatchString(sql) {
		return
	}
	for _, statement := range sqlsplit.Statements(sql) {
		if configures.MatchString(statement) {
			s.settings = append(s.settings, statement)
		}
		if version := setsStorageVersion.FindStringSubmatch(statement); version != nil {
			s.target.StorageVersion = version[1] // the next load inherits it
		}
	}
}

// load switches to another database, which starts empty unless it is read-only.
func (s *session) load(ctx context.Context, target testfile.Load) error {
	if err := s.close(); err != nil {
		return err
	}
	if target.Path != "" && !target.ReadOnly {
		for _, path := range []string{target.Path, target.Path + ".wal"} {
			if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	if target.StorageVersion == "" {
		target.StorageVersion = s.target.StorageVersion
	}
	s.target, s.settings = target, nil
	_, err := s.host(ctx)
	return err
}

// restart opens the database again. As in DuckDB's runner, settings survive.
func (s *session) restart(ctx context.Context) error {
	if err := s.close(); err != nil {
		return err
	}
	conn, err := s.connection(ctx, "")
	if err != nil {
		return err
	}
	for _, statement := range s.settings {
		// A setting may name something that did not outlive the restart, such as an attached database.
		if err := conn.Exec(ctx, statement); err != nil && !errors.As(err, new(SQLError)) {
			return err
		}
	}
	return nil
}

func (s *session) reconnect() error {
	conn, ok := s.connections[""]
	if !ok {
		return nil
	}
	delete(s.connections, "")
	return conn.Close()
}

func (s *session) close() error {
	var errs []error
	for _, conn := range s.connections {
		errs = append(errs, conn.Close())
	}
	for _, db := range s.databases {
		errs = append(errs, db.Close())
	}
	clear(s.connections)
	clear(s.databases)
	return errors.Join(errs...)
}
