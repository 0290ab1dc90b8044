package differential

import (
	"database/sql"
	"fmt"
	"math/big"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/pintail-go/pintail/adapt"
	"github.com/pintail-go/pintail/ext"
)

// Family is the functions on one type. Each is named by its logic, then Suffix.
type Family struct {
	Type    *Type
	Suffix  string
	IsArrow bool
	Detail  string // the Go or Arrow type
	defs    func(suffix string) []ext.Def
}

func (f Family) String() string { return fmt.Sprintf("%s: %s as %s", f.Suffix, f.Type, f.Detail) }

type (
	// Flat has fields of every alignment, and no pointer.
	Flat struct {
		Yes   bool
		Big   adapt.HugeInt
		Small int16
		Ratio sql.Null[float32]
		Span  adapt.Interval
	}
	// Typed has the types that are converted.
	Typed struct {
		Price *adapt.Decimal `pintail:"price,type=DECIMAL(9,2)"`
		Total adapt.Decimal  `pintail:"total,type=DECIMAL(38,10)"`
		Born  time.Time      `pintail:"born,type=DATE"`
		Exact *time.Time     `pintail:"exact,type=TIMESTAMP_NS"`
		Hue   *string        `pintail:"hue,type=ENUM('red', 'green', 'a colour with a long name')"`
		Vast  *big.Int       `pintail:"vast,type=BIGNUM"`
		ID    uuid.UUID
		Bits  sql.Null[adapt.Bit]
		Clock adapt.TimeTZ
	}
	// Deep has every kind of nesting.
	Deep struct {
		Name  *string
		Rows  []*Flat
		Pair  sql.Null[[2][]*string]
		Index map[string][]int32
	}
)

// Families lists the Go types, then the drawn Arrow types.
var Families = sync.OnceValue(func() []Family {
	all := append([]Family{
		goFamily[bool](), goFamily[int8](), goFamily[uint64](), goFamily[float64](), goFamily[string](), goFamily[[]byte](),
		goFamily[time.Time](), goFamily[*big.Int](),
		goFamily[[]float32](), goFamily[[]sql.Null[int64]](), goFamily[[][]*string](), goFamily[[3]float64](), goFamily[[2]*bool](),
		goFamily[map[int32]*string](), goFamily[[]adapt.Entry[string, *[]uint16]](), goFamily[Flat](), goFamily[Typed](), goFamily[Deep](),
	}, arrowFamilies()...)
	for i := range all {
		all[i].Suffix = fmt.Sprint("_", i)
	}
	return all
})

// Defs returns the functions of every family, and weigh, which takes any type.
func Defs() []ext.Def {
	defs := []ext.Def{ext.Func1("weigh", Weigh).NeverFails()}
	for _, f := range Families() {
		defs = slices.Concat(defs, f.defs(f.Suffix))
	}
	return defs
}
