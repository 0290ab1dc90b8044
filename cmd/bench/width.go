package main

import (
	"path"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/pintail-go/pintail/cmd/bench/internal/peer"
	"github.com/pintail-go/pintail/cmd/bench/kernels"
)

// widthCases crosses the interfaces with the inputs. They state no target, so the general one applies.
func widthCases() []benchCase {
	var cases []benchCase
	for _, in := range widthInputs() {
		inSQL := append(in.functionCases(), in.tableCase(), in.fileCase())
		cases = slices.Concat(cases, inSQL, []benchCase{in.arrowTableCase(), in.fetchCase(), in.batchesCase()}, in.cliCases())
		for _, c := range inSQL {
			cases = append(cases, c.whenLoaded())
		}
	}
	return cases
}

// scaleCases is a kernel and an aggregate at ten times the rows that were asked for.
func scaleCases() []benchCase {
	in := input{source: numbers, workload: numberWorkload("x")}
	in.size = size{times: 10}
	var cases []benchCase
	for _, c := range in.functionCases() {
		if via := path.Base(c.name); via == "kernel" || via == "aggregate" {
			c.name = "scale/" + via
			cases = append(cases, c)
		}
	}
	return cases
}

func (in input) widthCase(via string, ours way, rivals ...rival) benchCase {
	return benchCase{name: "width/" + in.name + "/" + via, size: in.size, ours: ours, rivals: rivals, joined: strings.Contains(in.from, " JOIN ")}
}

func (c benchCase) checkedBy(check way) benchCase {
	c.check = check
	return c
}

func (in input) functionCases() []benchCase {
	scan := floor(theScan, in.query(in.scan))
	scalar := func(via, form string, g logic) benchCase {
		return in.widthCase(via, g.call(form, in.source, in.columns), g.rival(in.source, in.columns), scan, g.floor(form == "map", in.source, in.columns))
	}
	arrowKernel := scalar("arrow-kernel", "arrow", in.batch)
	if in.batch.name == linear.name {
		arrowKernel.rivals = append(arrowKernel.rivals, converting(in.source))
	}
	return []benchCase{scalar("row", "row", in.row), scalar("kernel", "kernel", in.batch), arrowKernel, scalar("map", "map", in.batch), in.aggregateCase()}
}

// aggregateCase has the two ways that a Go program without aggregates takes a mean: it reads the
// columns out, or leaves only the work on each row to a function.
func (in input) aggregateCase() benchCase {
	arguments, bare := "("+in.mean.arguments+")", in.mean.name+"_bare"
	readOut := using(in.needs, func(l *lab) (any, error) {
		var m kernels.Mean
		err := peer.Records(l.ctx, l.conn, in.selecting(in.mean.arguments), func(batch arrow.RecordBatch) { in.mean.add(&m, batch) })
		return []any{m.Result()}, err
	})
	c := in.widthCase("aggregate", in.query(in.mean.name+arguments, benchFunctions),
		fromGo("duckdb-go Arrow + loop", readOut), bareFloor(in.query(bare+arguments, bareFunction(bare, in.mean.bare))))
	if in.mean.arguments != in.columns { // there is no work on a row
		c.rivals = append(c.rivals, floor(theScan, in.sum(in.mean.arguments)))
		return c
	}
	byRow := in.query("avg("+in.row.name+"_peer"+arguments+")", in.row.peerFunction())
	c.rivals = append(c.rivals, fromGo("avg of a "+rowUDF, byRow), floor(theScan, in.query(in.scan)))
	return c
}

func (in input) fetchCase() benchCase {
	return in.widthCase("fetch", in.fetch(in.source, in.columns), concatenated(in.source, in.columns),
		queryAlone(in.source, in.columns), drained(in.source, in.columns)).checkedBy(digestOfRecords(in.source, in.columns))
}

// batchesCase counts the rows of a stream, which leaves nothing but the cost of getting them.
func (in input) batchesCase() benchCase {
	served, _ := in.served()
	reader := using(in.needs, func(l *lab) (any, error) {
		rows := int64(0)
		err := peer.Records(l.ctx, l.conn, served.selecting("*"), func(batch arrow.RecordBatch) { rows += batch.NumRows() })
		return []any{rows}, err
	})
	streamed := using(in.needs, func(l *lab) (any, error) { return nil, peer.DrainStream(l.conn, served.selecting("*")) })
	return in.widthCase("batches", in.table.count(served), fromGo("duckdb-go Arrow reader", reader),
		queryAlone(served, "*"), floor("the query, streamed", streamed)).checkedBy(in.query("count(*)"))
}
