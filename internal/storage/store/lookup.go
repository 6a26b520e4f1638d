package store

import (
	"math/bits"
	"slices"

	"github.com/lib/pq"
)

// lookUp writes a query for the rows that have one of many values in a column.
// It is for a column that is not the first of its index. There PostgreSQL, before version 17, may test an IN
// against every row of the process, so it gets one look for each value instead. Those are made in sorted order.
func lookUp[T string | int64](d *dialect, column string, values []T, query func(isWanted fragment) fragment) fragment {
	values = slices.Compact(slices.Sorted(slices.Values(values)))
	if !d.shared || len(values) == 1 {
		args := padded(values)
		return query(bound(column+" IN "+placeholders(len(args)), args...))
	}
	arrayType := "TEXT[]"
	if _, isNumber := any(values).([]int64); isNumber {
		arrayType = "BIGINT[]"
	}
	// The OFFSET keeps the planner from making a join of it.
	return compose(
		bound("SELECT found.* FROM unnest(CAST(? AS "+arrayType+")) AS wanted (value)", pq.Array(values)),
		"CROSS JOIN LATERAL (", query(bound(column+" = wanted.value")), "OFFSET 0) AS found",
	)
}

// lookUpToChange is [lookUp] as the condition of an UPDATE or a DELETE.
// PostgreSQL may pass over a row that another transaction changes at the same time.
func lookUpToChange(d *dialect, table, column string, values []string, further fragment) fragment {
	condition := func(isWanted fragment) fragment { return compose(isWanted, "AND", further) }
	if !d.shared {
		return lookUp(d, column, values, condition)
	}
	places := lookUp(d, column, values, func(isWanted fragment) fragment {
		return compose("SELECT ctid AS place FROM", table, "WHERE", condition(isWanted))
	})
	return compose("ctid = ANY (ARRAY(", places, "))")
}

// padded repeats the last value, so that few lengths of a list occur. An empty list gets the zero value.
func padded[T any](values []T) []any {
	if len(values) == 0 {
		values = make([]T, 1)
	}
	args := make([]any, 1<<bits.Len(uint(len(values)-1)))
	for i := range args {
		args[i] = values[min(i, len(values)-1)]
	}
	return args
}
