package stages

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func inBerlin(t *testing.T, line string) *Schedule {
	return mustParse(t, "name: p\nschedules: [{cron: '"+line+"'}]\ntimezone: Europe/Berlin"+oneStage).Schedules[0]
}

func TestNextRuns(t *testing.T) {
	for rule, tt := range map[string]struct {
		line, after string
		want        []string
	}{
		"a time that is skipped runs once":     {"30 2 * * *", "2027-03-27 00:00", []string{"2027-03-27 01:30", "2027-03-28 01:30", "2027-03-29 00:30"}},
		"a time that comes twice runs once":    {"30 2 * * *", "2027-10-30 00:00", []string{"2027-10-30 00:30", "2027-10-31 00:30", "2027-11-01 01:30"}},
		"a skipped time may fall on another":   {"30 2,3 * * *", "2027-03-28 00:00", []string{"2027-03-28 01:30", "2027-03-29 00:30"}},
		"an hourly line follows real time":     {"30 * * * *", "2027-10-31 00:00", []string{"2027-10-31 00:30", "2027-10-31 01:30", "2027-10-31 02:30"}},
		"weekdays are those of the zone":       {"0 0 * * mon", "2027-03-01 09:00", []string{"2027-03-07 23:00"}},
		"an interval is counted from no start": {"@every 10m", "2027-03-01 09:07", []string{"2027-03-01 09:10", "2027-03-01 09:20"}},
	} {
		schedule, at := inBerlin(t, tt.line), utc(t, tt.after)
		for _, want := range tt.want {
			at = schedule.Next(at)
			assert.Equal(t, utc(t, want), at, rule)
		}
	}
}

func TestOnlyTheSecondOfATimeThatComesTwiceIsAnEcho(t *testing.T) {
	nightly := inBerlin(t, "30 2 * * *")
	assert.False(t, nightly.Echo(utc(t, "2027-10-31 00:30")))
	assert.True(t, nightly.Echo(utc(t, "2027-10-31 01:30")))
	assert.False(t, inBerlin(t, "30 * * * *").Echo(utc(t, "2027-10-31 01:30")))
}

func TestNearChangesListsTheRunsThatTheClocksSkipOrShowTwice(t *testing.T) {
	to := monday.AddDate(2, 0, 0)
	assert.Equal(t, []time.Time{utc(t, "2027-03-28 01:30"), utc(t, "2027-10-31 00:30"), utc(t, "2028-03-26 01:30")}, inBerlin(t, "30 2 * * *").NearChanges(monday, to)[:3])
	assert.Empty(t, inBerlin(t, "30 3 * * *").NearChanges(monday, to))
	assert.Empty(t, inBerlin(t, "@every 1h").NearChanges(monday, to))
}

func TestPatternsSpellACronLine(t *testing.T) {
	assert.Empty(t, inBerlin(t, "@every 10m").Patterns())
	onDays := TimePattern{Minutes: []int{0, 30}, Hours: []int{8}, Days: []int{1, 15}, Months: []int{3}, Weekdays: []int{0, 1, 2, 3, 4, 5, 6}}
	assert.Equal(t, []TimePattern{onDays}, inBerlin(t, "*/30 8 1,15 mar *").Patterns())
	onFridays := inBerlin(t, "*/30 8 * mar fri").Patterns()[0]
	assert.Len(t, onFridays.Days, 31)
	assert.Equal(t, []int{5}, onFridays.Weekdays)
	assert.Equal(t, []TimePattern{onDays, onFridays}, inBerlin(t, "*/30 8 1,15 mar fri").Patterns(), "either may match")
}
