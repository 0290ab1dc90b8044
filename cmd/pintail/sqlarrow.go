package main

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/pintail-go/pintail/ext/duck"
	"github.com/pintail-go/pintail/internal/sqltext"
)

// writeArrow writes the rows of the last statement that returns some as an IPC stream. Only the
// final statement is known to be that one, so the rows of an earlier one wait in a file.
func writeArrow(ctx context.Context, out io.Writer, conn *sqltext.Conn, statements []string) error {
	var held *os.File
	discard := func() {
		if held != nil {
			_ = held.Close()
			_ = os.Remove(held.Name())
		}
	}
	defer discard()
	for i, statement := range statements {
		final := i == len(statements)-1
		hadRows, err := streamArrow(ctx, conn, statement, func() (_ io.Writer, err error) {
			if final {
				return out, nil
			}
			discard()
			held, err = os.CreateTemp("", "pintail*.arrows")
			return held, err
		})
		if err != nil || hadRows && final {
			return err
		}
	}
	if held == nil {
		return errors.New("--format arrow needs a statement that returns rows, and none did")
	}
	_, err := held.Seek(0, io.SeekStart)
	if err == nil {
		_, err = io.Copy(out, held)
	}
	return err
}

// streamArrow runs a statement and, if it returns rows, writes them to what destination gives.
func streamArrow(ctx context.Context, conn *sqltext.Conn, statement string, destination func() (io.Writer, error)) (hadRows bool, err error) {
	isSelect := conn.IsSelect(ctx, statement)
	records, err := duck.Records(ctx, conn.Conn, statement)
	if err != nil {
		return false, err
	}
	defer records.Release()
	if !isSelect && isStatus(records.Schema()) {
		for records.Next() {
		}
		return false, records.Err()
	}
	out, err := destination()
	if err != nil {
		return true, err
	}
	return true, copyRecords(out, records)
}

// isStatus recognizes what DuckDB answers to a statement that returns no rows.
func isStatus(schema *arrow.Schema) bool {
	return schema.NumFields() == 0 || schema.NumFields() == 1 && (schema.HasField("Count") || schema.HasField("Success"))
}

func copyRecords(out io.Writer, records array.RecordReader) error {
	buffered := bufio.NewWriterSize(out, 256<<10)
	stream := ipc.NewWriter(buffered, ipc.WithSchema(records.Schema()))
	for records.Next() {
		if err := stream.Write(records.RecordBatch()); err != nil {
			return err
		}
	}
	if err := records.Err(); err != nil {
		return err // with no end marker
	}
	return errors.Join(stream.Close(), buffered.Flush())
}
