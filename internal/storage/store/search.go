package store

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/stagework/stagework/stages"
)

const (
	// mostRare is the most items that rare words pick. With more, a page is full sooner by going through the items.
	mostRare = 10_000
	// mostTrigrams bounds what FTS5 is asked for. A few narrow the texts enough, and each of those is then read.
	mostTrigrams = 12
	// fewNewTexts is enough to tell at a glance whether a word is common.
	fewNewTexts = 100

	ofAnyProcess = "process IN (SELECT name FROM processes)"
)

// SearchPlan says how to answer a query's filter `search`.
type SearchPlan struct {
	// Since is the process's [stages.Process.SearchSince].
	Since int
	// Unfinished is set while some texts are outdated. Their items are found only by their id and their key.
	Unfinished bool
	// Rare is set if it pays to begin with the index.
	Rare bool
	// Trigrams is what to ask SQLite's index for.
	Trigrams string
	// CommonWords are left out of what PostgreSQL's index is asked for.
	CommonWords []string
}

// search adds the condition that decides. The index, if it is used, only spares looking at most items.
func (c *conditions) search(d dialect, q Query) {
	if q.Search == "" {
		return
	}
	words := stages.SearchWords(q.Search)
	matches := compose(
		bound("EXISTS (SELECT 1 FROM search_texts AS t WHERE t.item_id = items.id AND t.version + 0 >= ?", q.Plan.Since),
		d.hasAll("t.words", words), ")")
	if q.Plan.Unfinished {
		// The column search begins with the key, in lower case.
		const idAndKey = "items.id || ' ' || substr(items.search, 1, length(items.key))"
		lowered := strings.Fields(strings.ToLower(q.Search))
		matches = compose("((1 = 1", d.hasAll(idAndKey, lowered), ") OR", matches, ")")
	}
	c.add(matches.text, matches.args...)
	if !q.Plan.Rare || q.IDs != nil {
		return
	}
	hits := d.hits("item_id", words, q.Plan,
		bound("process = ?", q.Process), bound("process || '' = ?", q.Process))
	c.add("id "+d.inResultOf(hits.text), hits.args...)
}

// hasAll writes conditions that follow others. No letter of a word means anything but itself.
func (d dialect) hasAll(column string, words []string) fragment {
	c := &conditions{}
	for _, word := range words {
		c.add(d.position+"("+column+", ?) > 0", clean(word))
	}
	return c.further()
}

// hits selects a column of the texts that have all words. The second condition is the first, but uses no index.
func (d dialect) hits(column string, words []string, plan SearchPlan, ofProcess, ofProcessUnindexed fragment) fragment {
	// After an import, PostgreSQL's statistics say that all texts are fresh, also once none is.
	// A range whose ends it cannot see keeps it from reading the whole table.
	const isFresh = "AND fresh = 1 AND version BETWEEN (SELECT 0) AND (SELECT 2147483647)"
	fresh := compose("SELECT", column, "FROM search_texts WHERE", ofProcess, isFresh, d.hasAll("words", words))
	indexed := compose("SELECT", column, d.fromIndex(words, plan), "AND", ofProcessUnindexed)
	return compose(fresh, "UNION ALL", indexed, d.hasAll("words", words))
}

var likeEscapes = strings.NewReplacer(`\`, `\\`, "%", `\%`, "_", `\_`)

func (d dialect) fromIndex(words []string, plan SearchPlan) fragment {
	if !d.shared {
		return bound(`FROM (SELECT rowid AS hit FROM search_index WHERE search_index MATCH ?)
			CROSS JOIN search_texts ON number = hit WHERE fresh + 0 = 0`, plan.Trigrams)
	}
	c := &conditions{}
	for _, word := range longWords(words) {
		if !slices.Contains(plan.CommonWords, word) {
			c.add("words LIKE ?", "%"+likeEscapes.Replace(clean(word))+"%")
		}
	}
	return compose("FROM search_texts WHERE fresh + 0 = 0", c.further())
}

// longWords are those that have a trigram.
func longWords(words []string) []string {
	return slices.DeleteFunc(slices.Clone(words), func(word string) bool { return utf8.RuneCountInString(word) < 3 })
}

// someTrigrams quotes a few of each word for FTS5. They are taken from its end, where numbers differ most.
func someTrigrams(words []string) (quoted []string) {
	for _, word := range words {
		letters := []rune(clean(word))
		count := len(letters) - 2
		wanted := min(count, max(2, mostTrigrams/len(words)))
		for i := range wanted {
			at := count - 1 - i*count/wanted
			quoted = append(quoted, `"`+strings.ReplaceAll(string(letters[at:at+3]), `"`, `""`)+`"`)
		}
	}
	return quoted
}

// tellingTrigrams leaves out those that very many texts have, if others remain. FTS5 would read all their entries.
func (r Reader) tellingTrigrams(ctx context.Context, words []string) (string, error) {
	if r.store.Shared() {
		return "", nil
	}
	// A trigram is dense if 100 texts in a row of 1,000 have it.
	const denseness = `SELECT COUNT(*) = 100 AND MAX(hit) - MIN(hit) < 1000
		FROM (SELECT rowid AS hit FROM search_index WHERE search_index MATCH ? LIMIT 100)`
	all := someTrigrams(longWords(words))
	var sparse []string
	for _, trigram := range all {
		var isDense bool
		if err := r.slow().get(ctx, &isDense, denseness, trigram); err != nil {
			return "", err
		}
		if !isDense {
			sparse = append(sparse, trigram)
		}
	}
	if len(sparse) == 0 {
		sparse = all
	}
	return strings.Join(sparse, " AND "), nil
}

// PlanSearch says whether and how to use the index in a process that has no outdated texts.
func (r Reader) PlanSearch(ctx context.Context, latest *stages.Process, search string) (SearchPlan, error) {
	_, plan, err := r.probe(ctx, search, bound("process = ?", latest.Name), bound("process || '' = ?", latest.Name))
	plan.Since = latest.SearchSince()
	return plan, err
}

// ProcessesWith lists the processes in whose texts a search finds anything, if its words are rare among all items.
func (r Reader) ProcessesWith(ctx context.Context, search string) (names []string, isRare bool, err error) {
	names, plan, err := r.probe(ctx, search, bound(ofAnyProcess), bound("1 = 1"))
	return names, plan.Rare, err
}

// isInMostNewTexts spares PostgreSQL's index the commonest words, since it reads all their entries before it answers.
// It is true only if more items have the words than rare ones may pick. The small first look keeps it cheap for the rest.
func (r Reader) isInMostNewTexts(ctx context.Context, words []string, ofProcess fragment) (bool, error) {
	if !r.store.Shared() {
		return false, nil
	}
	for _, newest := range []int{fewNewTexts, 2 * mostRare} {
		if isInMost, err := r.isInMostOf(ctx, newest, words, ofProcess); err != nil || !isInMost {
			return false, err
		}
	}
	return true, nil
}

// isInMostOf looks at so many of the newest texts.
func (r Reader) isInMostOf(ctx context.Context, newest int, words []string, ofProcess fragment) (bool, error) {
	query := compose("SELECT COUNT(*) FROM (SELECT process, words FROM search_texts ORDER BY item_id DESC",
		bound("LIMIT ?", newest), ") AS newest WHERE", ofProcess, r.store.dialect.hasAll("words", words))
	var found int
	err := r.slow().get(ctx, &found, query.text, query.args...)
	return found > newest/2, err
}

// commonWords is [Reader.tellingTrigrams] for PostgreSQL: it picks the words that most texts have, if others remain.
func (r Reader) commonWords(ctx context.Context, words []string) (common []string, err error) {
	words = longWords(words)
	if !r.store.Shared() || len(words) == 1 {
		return nil, nil
	}
	for _, word := range words {
		isCommon, err := r.isInMostOf(ctx, fewNewTexts, []string{word}, bound("1 = 1"))
		if err != nil {
			return nil, err
		}
		if isCommon {
			common = append(common, word)
		}
	}
	if len(common) == len(words) {
		return nil, nil
	}
	return common, nil
}

// probe counts what the index finds, until that is too much. It returns the processes that it has met.
func (r Reader) probe(
	ctx context.Context, search string, ofProcess, ofProcessUnindexed fragment,
) (names []string, plan SearchPlan, err error) {
	words := stages.SearchWords(search)
	if len(longWords(words)) == 0 {
		return nil, plan, nil
	}
	if isCommon, err := r.isInMostNewTexts(ctx, words, ofProcessUnindexed); err != nil || isCommon {
		return nil, plan, err
	}
	if plan.Trigrams, err = r.tellingTrigrams(ctx, words); err != nil {
		return nil, plan, err
	}
	if plan.CommonWords, err = r.commonWords(ctx, words); err != nil {
		return nil, plan, err
	}
	hits := r.store.dialect.hits("process", words, plan, ofProcess, ofProcessUnindexed)
	if r.store.Shared() {
		// Under a LIMIT, PostgreSQL would read the whole table in the hope of finding enough at its start.
		hits = compose("WITH found AS MATERIALIZED (", hits, ") SELECT * FROM found")
	}
	query := compose("SELECT process, COUNT(*) AS items FROM (",
		hits, bound("LIMIT ?", mostRare+1), ") AS hits GROUP BY 1")
	groups, err := list[Counter](ctx, r.slow(), query.text, query.args...)
	total := 0
	for _, group := range groups {
		names, total = append(names, group.Process), total+group.Items
	}
	plan.Rare = total <= mostRare
	return names, plan, err
}
