package store

import (
	"bytes"
	"cmp"
	"strconv"

	"github.com/stagework/stagework/schemas"
)

// frontLength is how many filed items are tried one by one, before each filing is asked for its first.
const frontLength = 32

// candidate is a row of the queries in this file.
type candidate struct {
	Sign    sign
	ID      string
	Rank    []byte
	NextRun Millis `db:"next_run"`
}

// sign says what a candidate stands for.
type sign int

const (
	signFits   sign = iota // an item that the pick may take
	signFiled              // the same, from the front of the filed items
	signMore               // there are filed items behind that front
	signDue                // more items are due than were asked about
	signNotDue             // none of the items asked about is due, and more follow
)

// order is a way to sort a line. Each has two indexes: all items by filing, and the filed ones together.
type order struct {
	columns, byFiling, filed string
	// indexed repeats the indexes' condition, since SQLite uses them only then.
	indexed string
	compare func(a, b candidate) int
}

var (
	byRank = order{
		columns: "rank, id", byFiling: "items_rank_by_filing", filed: "items_rank_filed",
		indexed: "AND state IN ('pending', 'deferred')",
		compare: func(a, b candidate) int { return cmp.Or(bytes.Compare(a.Rank, b.Rank), cmp.Compare(a.ID, b.ID)) },
	}
	byTime = order{
		columns: "next_run", byFiling: "items_time_by_filing", filed: "items_time_filed",
		compare: func(a, b candidate) int { return cmp.Compare(a.NextRun, b.NextRun) },
	}
)

func (o order) first(found []candidate) (best candidate) {
	for _, c := range found {
		fits := c.ID != "" && (c.Sign == signFits || c.Sign == signFiled)
		if fits && (best.ID == "" || o.compare(c, best) < 0) {
			best = c
		}
	}
	return best
}

// line writes the queries over a stage's items of one state. See filing.go for how they are kept.
type line struct {
	dialect *dialect
	pick    Pick
	state   schemas.State
	order   order
	// due is empty, or the condition that leaves out the items that are not due.
	due fragment
}

func (r Reader) line(p Pick, state schemas.State, o order) line {
	return line{dialect: &r.store.dialect, pick: p, state: state, order: o}
}

func (l line) dueOnly() line {
	l.due = bound("AND next_run <= ?", At(l.pick.Now))
	return l
}

func (l line) from(index, filing string) fragment {
	where := " WHERE process = ? AND stage = ? AND state = '" + string(l.state) + "' " + l.order.indexed
	return bound("FROM items"+l.dialect.using(index)+where+" AND "+filing, l.pick.Process, l.pick.Stage)
}

func (l line) unfiled() fragment  { return l.from(l.order.byFiling, "filing = ''") }
func (l line) filed() fragment    { return l.from(l.order.filed, "filing <> ''") }
func (l line) halves() []fragment { return []fragment{l.unfiled(), l.filed()} }

// fits is the exact test of the pick's tags and group, on columns or expressions that hold them.
func (l line) fits(tags, group string) fragment {
	c, p := &conditions{}, l.pick
	c.tagged(*l.dialect, tags, p.Tags, p.WithoutTags)
	if p.FreeGroup {
		in, names := among(p.names())
		c.add(group+` NOT IN (SELECT lane FROM claims
			WHERE stage `+in+` AND process = ? AND counts_till > 0 AND counts_till > ? AND lane <> '')`,
			append(names, p.Process, At(p.Now))...)
	}
	return c.further()
}

func (l line) itemFits() fragment { return compose(l.due, l.fits("tags", "lane"), l.isFirstOfGroup()) }

// one makes a candidate of the first row that a FROM clause gives.
func one(s sign, o order, skipped int, from ...any) fragment {
	return compose("SELECT * FROM (SELECT", strconv.Itoa(int(s)), "AS sign, id, rank, next_run", compose(from...),
		"ORDER BY", o.columns, "LIMIT 1 OFFSET", strconv.Itoa(skipped), ") AS part")
}

// front finds the first item, unless that is filed and stands behind many that do not fit.
func (l line) front() []fragment {
	fits := l.itemFits()
	if len(l.pick.Tags)+len(l.pick.WithoutTags) == 0 && !l.pick.FreeGroup {
		return []fragment{one(signFits, l.order, 0, l.unfiled(), fits), one(signFits, l.order, 0, l.filed(), fits)}
	}
	rest := one(signFits, l.order, 0, l.unfiled(), fits)
	if len(l.pick.Tags) > 0 {
		rest = l.withRareTag() // which an unfiled item must have, to fit
	}
	return []fragment{
		rest,
		one(signFiled, l.order, 0, "FROM (SELECT id, rank, next_run, tags, lane", l.filed(), l.due,
			"ORDER BY", l.order.columns, "LIMIT", strconv.Itoa(frontLength), ") AS front WHERE TRUE", fits),
		one(signMore, l.order, frontLength, l.filed(), l.due),
	}
}

// firstByFiling hops from each filing to the next, and asks those that may fit for their first item.
func (l line) firstByFiling() fragment {
	next := func(after string) fragment {
		return compose("(SELECT filing", l.from(l.order.byFiling, "filing > "+after), "ORDER BY filing LIMIT 1)")
	}
	group := "substr(name, 1, " + l.dialect.position + "(name || ',', ',') - 1)"
	head := compose("(SELECT id", l.from(l.order.byFiling, "filing = name"), l.itemFits(),
		"ORDER BY", l.order.columns, "LIMIT 1)")
	var recheck fragment
	if l.keepsOrder() {
		// Of a group only the oldest can fit, so the others are not read.
		head = compose("CASE WHEN", group, "= '' THEN", head, "ELSE", l.firstOfGroup(l.pick.Stage, group), "END")
		recheck = compose(l.elsewhere(), l.itemFits())
	}
	return compose(
		"WITH RECURSIVE filings (name) AS (SELECT", next("''"),
		"UNION ALL SELECT", next("name"), "FROM filings WHERE name IS NOT NULL),",
		"heads (head) AS MATERIALIZED (SELECT", head, "FROM filings WHERE name IS NOT NULL", l.fits("name", group), ")",
		one(signFits, l.order, 0, "FROM heads CROSS JOIN items WHERE id = head", recheck),
	)
}

// elsewhere is the line's condition for a query that a narrower index serves. The || keeps the planner to that.
func (l line) elsewhere() fragment {
	return bound("AND items.stage || '' = ? AND state || '' = ?", l.pick.Stage, string(l.state))
}

func (l line) withRareTag() fragment {
	tagged := lookUp(l.dialect, "tag", cleanAll(l.pick.Tags), func(isWanted fragment) fragment {
		return compose("SELECT item_id FROM rare_tags WHERE", isWanted,
			bound("AND process = ? AND stage = ?", l.pick.Process, l.pick.Stage))
	})
	return one(signFits, l.order, 0, "FROM (", tagged, ") AS rare CROSS JOIN items WHERE id = item_id",
		l.elsewhere(), l.itemFits())
}

func (l line) withKey() fragment {
	key := bound("WHERE process = ? AND key = ? AND key <> ''", l.pick.Process, clean(l.pick.Key))
	return one(signFits, l.order, 0, "FROM items"+l.dialect.using("items_by_key"), key, l.elsewhere(), l.itemFits())
}

// longerThan gives the sign if either half of the line has more than n items, whether or not they fit.
func (l line) longerThan(n int, s sign) []fragment {
	return []fragment{one(s, l.order, n, l.unfiled(), l.due), one(s, l.order, n, l.filed(), l.due)}
}

// notDueFor gives a sign if either half of the line begins with n items that are not due, and has more.
func (l line) notDueFor(n int) (parts []fragment) {
	for _, half := range l.halves() {
		parts = append(parts, compose(one(signNotDue, l.order, n, half),
			"WHERE NOT EXISTS (SELECT 1 FROM (SELECT next_run", half,
			"ORDER BY", l.order.columns, "LIMIT", strconv.Itoa(n), ") AS front WHERE TRUE", l.due, ")"))
	}
	return parts
}

// sortedByRank reads the whole line. The inner LIMIT keeps the planner from walking an index by rank instead.
func (l line) sortedByRank() (parts []fragment) {
	for _, half := range l.halves() {
		parts = append(parts, one(signFits, byRank, 0, "FROM (SELECT id, rank, next_run", half, l.itemFits(),
			"ORDER BY", l.order.columns, "LIMIT", strconv.Itoa(1<<30), ") AS due"))
	}
	return parts
}
