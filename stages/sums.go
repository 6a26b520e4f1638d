package stages

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/stagework/stagework/schemas"
)

// Sums holds an exact sum for each field, in digits. A sum has as many decimal places as the longest of its parts.
type Sums map[string]json.Number

// unsummedOf names the sum that counts a field's amounts which could not be read.
func unsummedOf(field string) string { return field + "\nunsummed" }

// Unsummed counts the amounts that a field's sum lacks, since they are texts that spell no one number.
func (s Sums) Unsummed(field string) int { return int(s.value(unsummedOf(field)).IntPart()) }

// SayUnsummed tells a reader of sums about such amounts. It is empty if there are none.
func SayUnsummed(count int) string {
	switch count {
	case 0:
		return ""
	case 1:
		return "The sums lack 1 amount, which is a text and no clear number."
	}
	return fmt.Sprintf("The sums lack %d amounts, which are texts and no clear numbers.", count)
}

// SummedFields lists the `total` fields, but for those that are secret or computed from a secret.
func (p *Process) SummedFields() (names []string) {
	secrets := SecretsOf(&Item{}, p)
	for _, field := range p.Fields {
		if field.Total && !secrets.Has(field.Name) {
			names = append(names, field.Name)
		}
	}
	return names
}

// SumsLike reports whether two versions sum the same fields.
func (p *Process) SumsLike(other *Process) bool {
	return slices.Equal(p.SummedFields(), other.SummedFields())
}

// SumsOf is what one item adds to the sums of the latest version's `total` fields. A secret adds nothing.
func SumsOf(latest, own *Process, item *Item) (sums Sums) {
	for _, field := range latest.Fields {
		value := item.Data[field.Name]
		if !field.Total || blank(value) || SecretsOf(item, latest, own).Has(field.Name) {
			continue
		}
		if digits, isAmount := amountOf(value); isAmount {
			sums.Add(Sums{field.Name: digits})
		} else {
			sums.Add(Sums{unsummedOf(field.Name): "1"})
		}
	}
	return sums
}

var (
	withDecimalPoint = regexp.MustCompile(`^-?(\d+|[1-9]\d{0,2}(,\d{3})+)(\.\d+)?$`)
	withDecimalComma = regexp.MustCompile(`^-?(\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d+)?$`)
)

// amountOf also reads a text that spells exactly one number, as an import has stored it before its field was declared.
func amountOf(value any) (digits json.Number, isAmount bool) {
	if number, isNumber := value.(json.Number); isNumber {
		return number, decimalPattern.MatchString(string(number))
	}
	text, _ := value.(string)
	text = strings.TrimSpace(text)
	var readings []string
	if withDecimalPoint.MatchString(text) {
		readings = append(readings, strings.ReplaceAll(text, ",", ""))
	}
	if withDecimalComma.MatchString(text) {
		readings = append(readings, strings.NewReplacer(".", "", ",", ".").Replace(text))
	}
	if len(slices.Compact(readings)) != 1 {
		return "", false
	}
	return json.Number(readings[0]), true
}

// Add counts in other sums. It drops one that comes to zero.
func (s *Sums) Add(other Sums) {
	for name, digits := range other {
		if *s == nil {
			*s = Sums{}
		}
		sum := s.value(name).Add(decimalOf(digits))
		if sum.IsZero() {
			delete(*s, name)
		} else {
			(*s)[name] = digitsOf(sum)
		}
	}
}

// Of is the sum of one field.
func (s Sums) Of(field string) json.Number { return digitsOf(s.value(field)) }

func (s Sums) value(field string) decimal.Decimal { return decimalOf(s[field]) }

func (s Sums) times(sign int) Sums {
	if sign > 0 || len(s) == 0 {
		return s
	}
	negated := make(Sums, len(s))
	for name, digits := range s {
		negated[name] = digitsOf(decimalOf(digits).Neg())
	}
	return negated
}

func decimalOf(digits json.Number) decimal.Decimal {
	if digits == "" {
		return decimal.NewFromInt(0)
	}
	number, _ := decimal.NewFromString(string(digits)) // only checked numbers get into a sum
	return number
}

func digitsOf(number decimal.Decimal) json.Number {
	return json.Number(number.StringFixed(max(0, -number.Exponent())))
}

// Totals sums a process's `total` fields, exactly. Unlike [Sums], it keeps a field whose sum is zero.
type Totals struct {
	sums map[string]decimal.Decimal
}

// NewTotals starts at zero. It leaves out a field that a stage computes from a secret.
func (p *Process) NewTotals() *Totals {
	totals := &Totals{sums: map[string]decimal.Decimal{}}
	for _, name := range p.SummedFields() {
		totals.sums[name] = decimal.NewFromInt(0)
	}
	return totals
}

// Add counts in the data of one valid item. A field with an amount that cannot be read has no sum from then on.
func (t *Totals) Add(data schemas.Data) {
	for name, sum := range t.sums {
		if digits, isAmount := amountOf(data[name]); isAmount {
			t.sums[name] = sum.Add(decimalOf(digits))
		} else if !blank(data[name]) {
			delete(t.sums, name)
		}
	}
}

// Sums gives each sum as many decimal places as the longest of its parts has.
func (t *Totals) Sums() schemas.Data {
	sums := schemas.Data{}
	for name, sum := range t.sums {
		sums[name] = digitsOf(sum)
	}
	return sums
}
