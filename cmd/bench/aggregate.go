package main

import "fmt"

func aggregateCases() []benchCase {
	var cases []benchCase
	for _, form := range []string{"row", "kernel"} {
		for _, groups := range []int{1, 1000, 1_000_000} {
			cases = append(cases, benchCase{
				name: fmt.Sprintf("aggregate/%s-%s-groups", form, formatCount(groups)), anySize: true,
				ours:   grouped("mean_"+form, groups, benchFunctions),
				rivals: []rival{versus("avg", grouped("avg", groups)).with(within(1.25))},
			})
		}
	}
	return cases
}

func grouped(aggregate string, groups int, needs ...need) way {
	if groups == 1 {
		return numbers.query(aggregate+"(x)", needs...)
	}
	means := numbers
	means.from = fmt.Sprintf("(SELECT %s(x) AS mean FROM numbers GROUP BY i %% %d)", aggregate, groups)
	return means.sum("mean", needs...)
}
