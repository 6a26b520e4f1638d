package web

import (
	"cmp"
	"net/url"
	"strconv"

	"github.com/stagework/stagework/schemas"
)

// Flag reads a query parameter that is true or false.
func Flag(query url.Values, name string) (bool, error) {
	if !query.Has(name) {
		return false, nil
	}
	set, err := strconv.ParseBool(cmp.Or(query.Get(name), "true"))
	if err != nil {
		return false, schemas.ErrBadRequest.Withf("%s must be true or false, not %q", name, query.Get(name))
	}
	return set, nil
}
