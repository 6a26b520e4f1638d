package stages

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stagework/stagework/schemas"
)

func TestCheckGivesEachTypeOneForm(t *testing.T) {
	const refused = ""
	for _, tt := range []struct{ fieldType, value, want string }{
		{"text", `"007"`, `"007"`},
		{"text", `7`, refused},
		{"integer", `" 12345678901234567890 "`, `12345678901234567890`},
		{"integer", `1.5`, refused},
		{"integer", `{}`, refused},
		{"integer", `""`, `null`},
		{"decimal", `"879.60"`, `879.60`},
		{"decimal", `"1,5"`, refused},
		{"boolean", `"TRUE"`, `true`},
		{"boolean", `false`, `false`},
		{"boolean", `[]`, refused},
		{"date", `"2027-04-03T00:00:00+02:00"`, `"2027-04-03"`},
		{"date", `"2027-04-03T10:00:00Z"`, refused},
		{"date", `"2027-02-29"`, refused},
		{"datetime", `"2027-04-03 10:00"`, `"2027-04-03T08:00:00Z"`},
		{"datetime", `"2027-04-03"`, `"2027-04-02T22:00:00Z"`},
		{"json", `{"a":[1.0]}`, `{"a":[1.0]}`},
	} {
		process := mustParse(t, "name: p\ntimezone: Europe/Berlin\nfields: {x: "+tt.fieldType+"}"+oneStage)
		data, problems := process.Check(decode[schemas.Data](t, `{"x": `+tt.value+`}`))
		if tt.want == refused {
			assert.Len(t, problems, 1, "%v", tt)
			tt.want = tt.value
		} else {
			assert.Empty(t, problems, "%v", tt)
		}
		assert.Equal(t, tt.want, encode(t, data["x"]), "%v", tt)
	}
}
