package console

import (
	"maps"
	"slices"
	"strings"

	"github.com/stagework/stagework/schemas"
	"github.com/stagework/stagework/stages"
)

// mostSummed is the longest list that is summed unasked, since that reads its items at every refresh.
const mostSummed = 2000

// listSums is the sums of a list's `total` fields, or else the address that adds up a long list.
type listSums struct {
	Text, AddUp string
}

func (p *itemsPage) sum(v *visit, filter schemas.Filter) error {
	name := p.Process.Name
	if len(p.Items) == 0 || len(p.Process.SummedFields()) == 0 {
		return nil
	}
	isShort, err := v.engine.Insight.PicksAtMost(v.ctx(), name, filter, mostSummed)
	if err != nil {
		return err
	}
	if !isShort {
		p.Sums.AddUp = withQuery(processURL(name)+"/totals", p.view)
		return nil
	}
	totals, err := v.engine.Insight.ListTotals(v.ctx(), name, filter)
	p.Sums.Text = sumsText(totals)
	return err
}

func sumsText(totals schemas.ListTotals) string {
	var parts []string
	for _, field := range slices.Sorted(maps.Keys(totals.Totals)) {
		parts = append(parts, field+" "+sumText(totals.Totals[field]))
	}
	text := "The sum of " + plural(totals.Items, "item") + ": " + strings.Join(parts, ", ")
	if totals.Unsummed > 0 {
		text += ". " + stages.SayUnsummed(totals.Unsummed)
	}
	return text
}

// addUpList leads back to the list, so that no refresh reads all its items again.
func addUpList(v *visit) error {
	name, query := v.Param("process"), v.Request.URL.Query()
	filter, err := schemas.ParseFilter(query)
	if err != nil {
		return err
	}
	totals, err := v.engine.Insight.ListTotals(v.ctx(), name, filter)
	if err != nil {
		return err
	}
	v.notify("info", sumsText(totals)) // which stays until it is dismissed
	v.redirect(withQuery(itemsURL(name), query))
	return nil
}
