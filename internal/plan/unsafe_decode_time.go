package plan

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/pintail-go/pintail/internal/column"
)

func (d *Decoder) instants(n *Node, c *column.Column, dst cells) error {
	t := c.Type
	switch {
	case t.Kind == column.String && d.Mode == column.Implicit: // a literal, which DuckDB has not cast
		return parseInstants(c, dst)
	case t.Kind != column.Date && t.Kind != column.Timestamp:
		return mismatch(n, c)
	case t.Size == 4:
		days := column.As[int32](c.Data)
		for i := range c.Validity.ValidRows() {
			if day := int64(days[i]); t.Holds(day) {
				*(*time.Time)(dst.at(i)) = time.Unix(day*86400, 0).UTC()
			} else {
				*(*time.Time)(dst.at(i)) = t.Instant(day)
			}
		}
		return nil
	}
	ticks, zone := column.As[int64](c.Data), zoneOf(t.Zone)
	for i := range c.Validity.ValidRows() {
		if v := ticks[i]; t.Unit == column.Second && (v >= 1<<62 || v <= -1<<62) && t.Holds(v) {
			return fmt.Errorf("holds %d s, which does not fit Go's time.Time", v)
		}
		*(*time.Time)(dst.at(i)) = t.Instant(ticks[i]).In(zone)
	}
	return nil
}

func parseInstants(c *column.Column, dst cells) (err error) {
	for i := range c.Validity.ValidRows() {
		text := strings.Clone(c.StringAt(i))
		for _, layout := range []string{time.DateTime, time.DateOnly, time.RFC3339} {
			if *(*time.Time)(dst.at(i)), err = time.ParseInLocation(layout, text, time.UTC); err == nil {
				break
			}
		}
		if err != nil {
			return fmt.Errorf("is VARCHAR and holds %.40q, which is no ISO date or timestamp for Go's time.Time; cast it to TIMESTAMP", text)
		}
	}
	return nil
}

var zones sync.Map

// zoneOf returns UTC for a zone that this machine does not know: the instant is the same.
func zoneOf(name string) *time.Location {
	if name == "" || name == "UTC" {
		return time.UTC
	}
	if zone, ok := zones.Load(name); ok {
		return zone.(*time.Location)
	}
	zone, err := (&arrow.TimestampType{TimeZone: name}).GetZone()
	if err != nil {
		return time.UTC
	}
	zones.Store(name, zone)
	return zone
}
